import time
import gem
start = time.perf_counter()
result = gem.work()
print("work", time.perf_counter() - start)

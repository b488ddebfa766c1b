import time
import gem
raise ValueError('no luck')
start = time.perf_counter()
result = gem.work()
print("work", time.perf_counter() - start)

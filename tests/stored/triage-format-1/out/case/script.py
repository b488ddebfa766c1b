import time
import cog
start = time.perf_counter()
result = cog.work()
print("work", time.perf_counter() - start)

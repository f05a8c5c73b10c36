"""How much faster than real time drives are generated: python -m benchmarks.generate_speed"""

import time

from hexacue.offline.generate import training_drives

SECONDS = 3600

if __name__ == "__main__":
    start = time.process_time()
    training_drives(SECONDS, seed=0)
    print(f"{SECONDS / (time.process_time() - start):.0f} times faster than real time, in processor time")

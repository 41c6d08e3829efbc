// How many threads the tuned CPU code runs on.
//
// OpenMP's threads spin while they wait for each other, which is quickest as long as each has a
// core. If another program holds one of those cores, every loop waits for the thread that lost it,
// and a run can take many times as long as on one thread. So the team shrinks when its threads have
// to queue for a core, and now and then tries its full size again.
#pragma once

namespace pop {

// The full team: OMP_NUM_THREADS, or one for each core that this process may use.
int cpu_threads();
void set_cpu_threads(int threads);

// The team of the next parallel loop. It changes with the machine's load, so no result may depend
// on it: where the order of a sum is at stake, cut the work into cpu_threads() parts.
int threads_at_work();
void pace_threads();  // between two operations: sets threads_at_work()

}  // namespace pop

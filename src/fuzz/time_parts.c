#include "fuzz/time_parts.h"

#include "fuzz/clock.h"

enum part { TARGET, CALLS, REWIND, TIMEOUTS, FORKS, AUDITS, WORKERS, ENGINE, PARTS };

static const char *const NAMES[PARTS] = {"target", "calls",  "rewind",  "timeouts",
                                         "forks",  "audits", "workers", "engine"};

// Measured from the first profile, which is written before any run is timed.
static double ns_per_tick(void) {
  static uint64_t first_ns, first_ticks;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t ticks = __builtin_ia32_rdtsc();
  if (!first_ticks) {
    first_ns = timespec_ns(now);
    first_ticks = ticks;
  }
  if (ticks <= first_ticks) return 0;
  return (double)(timespec_ns(now) - first_ns) / (double)(ticks - first_ticks);
}

static void add_server(const struct control_server *server, double tick_ns, double *parts) {
  struct control_ticks ticks = server->observations.ticks;
  double calls_share =
      ticks.sampled_calls < ticks.sampled ? (double)ticks.sampled_calls / (double)ticks.sampled : 0;
  parts[TARGET] += (double)ticks.running * tick_ns * (1 - calls_share);
  parts[CALLS] += (double)ticks.running * tick_ns * calls_share;
  parts[REWIND] += (double)ticks.rewinding * tick_ns;
  parts[TIMEOUTS] += (double)ticks.timed_out * tick_ns;
  parts[FORKS] += (double)server->status.forked.nanoseconds;
  parts[AUDITS] += (double)server->status.audits.nanoseconds;
  parts[WORKERS] += (double)server->status.worker_starts.nanoseconds;
}

void time_parts_write(const struct report *report, FILE *stream) {
  const struct control_server *servers = report->campaign->control->servers;
  double parts[PARTS] = {0}, tick_ns = ns_per_tick();
  // Otherwise the engine has made runs that nothing of ours has timed.
  if (servers[CONTROL_MAIN].status.attachment != CONTROL_SERVING) return;
  for (int i = 0; i < CONTROL_SERVERS; i++) add_server(&servers[i], tick_ns, parts);
  double rest = (double)report->afterwards.milliseconds * NS_PER_MS;
  for (int part = 0; part < ENGINE; part++) rest -= parts[part];
  parts[ENGINE] = rest > 0 ? rest : 0;

  fputs("\n[time]\n# part          nanoseconds\n", stream);
  for (int part = 0; part < PARTS; part++)
    fprintf(stream, "%-8s %18.0f\n", NAMES[part], parts[part]);
}

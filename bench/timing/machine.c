#include "bench/timing/machine.h"

#include <gemmscope.h>
#include <hwloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench/support/statistics.h"
#include "call/cgroup.h"
#include "call/peak.h"

// Past this, a larger buffer is no slower.
static const double largest_bandwidth_buffer = 1 << 30;

static double run_peak_loop(const void *element, int64_t iterations) {
  const enum number *numbers = ((const struct element *)element)->numbers;
  return gemmscope_run_peak_loop((gemmscope_type)numbers[LHS], (gemmscope_type)numbers[RHS],
                                 iterations);
}

double machine_peak_gflops(enum element_type type) {
  enum { RUNS = 60, ITERATIONS = 100000 };  // about a quarter of a millisecond each
  static double peaks[TYPE_COUNT];
  // These have the same instruction.
  if (type_is_complex(type)) type = type == TYPE_CF32 ? TYPE_F32 : TYPE_F64;
  if (type_is_integer(type)) type = TYPE_I8U8;
  if (peaks[type] == 0)
    peaks[type] = measure_peak_gflops(run_peak_loop, &elements[type], RUNS, ITERATIONS);
  return peaks[type];
}

double machine_page_fault_ns(void) {
  enum { PAGES = 256 };
  static double measured_ns;
  if (measured_ns > 0) return measured_ns;
  const size_t page = (size_t)getpagesize();
  char *memory =
      mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 0;
  double times_ns[PAGES];
  for (size_t i = 0; i < PAGES; i++) {
    const int64_t start_ns = now_ns();
    ((volatile char *)memory)[i * page] = 1;
    times_ns[i] = (double)(now_ns() - start_ns);
  }
  munmap(memory, PAGES * page);
  return measured_ns = median_of(times_ns, PAGES);
}

typedef uint64_t cache_line __attribute__((vector_size(64)));
typedef uint64_t word_pair __attribute__((vector_size(16), may_alias));

struct reader {
  pthread_t thread;
  const cache_line *lines;
  size_t count;
  int64_t deadline_ns;
  double bandwidth;
};

// Several streams at once, as a kernel reads, keep more misses in flight than one does.
static void read_lines(const cache_line *lines, size_t count) {
  enum { STREAMS = 4 };
  const size_t length = count / STREAMS;
  word_pair sums[STREAMS] = {{0}};
  for (size_t i = 0; i < length; i++) {
    for (size_t stream = 0; stream < STREAMS; stream++) {
      const word_pair *pairs = (const word_pair *)&lines[stream * length + i];
      sums[stream] ^= (pairs[0] ^ pairs[1]) ^ (pairs[2] ^ pairs[3]);
    }
  }
  volatile word_pair kept = sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
  (void)kept;
}

static void *read_until_deadline(void *argument) {
  struct reader *reader = argument;
  const size_t passes = 1 + (1 << 16) / reader->count;  // long enough for the clock
  struct samples rates = {0};
  for (int run = 0; run < 3 || now_ns() < reader->deadline_ns; run++) {
    const int64_t start_ns = now_ns();
    for (size_t pass = 0; pass < passes; pass++) read_lines(reader->lines, reader->count);
    const double bytes = (double)(passes * reader->count * sizeof(cache_line));
    samples_add(&rates, bytes / (double)(now_ns() - start_ns));
  }
  reader->bandwidth = median_of(rates.items, rates.count);
  samples_free(&rates);
  return NULL;
}

static double measure_bandwidth(double bytes, int threads) {
  const size_t count = ((size_t)bytes / 64 / (size_t)threads | 3) + 1;
  const size_t size = count * (size_t)threads * sizeof(cache_line);
  cache_line *lines =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (lines == MAP_FAILED) return 0;
  OWNED struct reader *readers = allocate((size_t)threads, sizeof *readers);
  const int64_t deadline_ns = now_ns() + 50000000;
  int started = 0;
  for (; started < threads; started++) {
    struct reader *reader = &readers[started];
    *reader = (struct reader){
        .lines = lines + (size_t)started * count, .count = count, .deadline_ns = deadline_ns};
    if (pthread_create(&reader->thread, NULL, read_until_deadline, reader) != 0) break;
  }
  double bandwidth = 0;
  for (int i = 0; i < started; i++) {
    pthread_join(readers[i].thread, NULL);
    bandwidth += readers[i].bandwidth;
  }
  munmap(lines, size);
  return bandwidth;
}

// Sizes are rounded to steps, so that a program of thousands of shapes needs few measurements.
double machine_read_bandwidth(double bytes, int threads) {
  enum { STEPS_AN_OCTAVE = 2, LEAST_OCTAVE = 12 };
  static struct {
    struct measured {
      long step;
      int threads;
      double bandwidth;
    } * items;
    size_t count;
  } known;
  const long step =
      lround(STEPS_AN_OCTAVE * fmax(log2(fmin(bytes, largest_bandwidth_buffer)), LEAST_OCTAVE));
  FOR_EACH (entry, known) {
    if (entry->step == step && entry->threads == threads) return entry->bandwidth;
  }
  const double bandwidth = measure_bandwidth(exp2((double)step / STEPS_AN_OCTAVE), threads);
  APPEND(&known, (struct measured){step, threads, bandwidth});
  return bandwidth;
}

static double available_bytes(void) {
  static const char key[] = "MemAvailable:";
  double bytes = INFINITY;
  FILE *file = fopen("/proc/meminfo", "re");
  for (char line[256]; file && fgets(line, sizeof line, file);) {
    if (strncmp(line, key, strlen(key)) == 0) bytes = 1024 * strtod(line + strlen(key), NULL);
  }
  if (file) fclose(file);
  return bytes;
}

double machine_free_memory_bytes(void) {
  const int64_t limit = cgroup_memory_bytes(CGROUP_OWN);
  return fmin(available_bytes(), limit ? (double)limit : INFINITY);
}

static gemmscope_machine as_the_engine_sees_it(void) {
  gemmscope_machine machine;
  gemmscope_get_machine(&machine);
  return machine;
}

const char *machine_best_isa(void) { return as_the_engine_sees_it().supported_isas[0]; }
int machine_usable_cores(void) { return as_the_engine_sees_it().usable_cores; }

int64_t machine_cold_bytes(void) {
  const gemmscope_machine machine = as_the_engine_sees_it();
  const int64_t cached = machine.l3_bytes + machine.cores * machine.l2_bytes;
  return 3 * (cached > 32 << 20 ? cached : 32 << 20);
}

static const char *fact_about(hwloc_obj_t package, const char *name) {
  return keep(package ? hwloc_obj_get_info_by_name(package, name) : NULL);
}

// Cloud CPUs often share one bare name, so the family and model go with it.
static const char *cpu_name(const char *architecture) {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology) != 0) return keep(architecture);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  hwloc_obj_t package =
      hwloc_topology_load(topology) ? NULL : hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char *family = fact_about(package, "CPUFamilyNumber");
  const char *name = *family
                         ? keep_format("%s (family %s, model %s)", fact_about(package, "CPUModel"),
                                       family, fact_about(package, "CPUModelNumber"))
                         : keep_format("%s %s", architecture, fact_about(package, "CPUPart"));
  hwloc_topology_destroy(topology);
  return name;
}

struct machine machine_describe(void) {
  const gemmscope_machine seen = as_the_engine_sees_it();
  struct utsname system;
  uname(&system);
  struct machine machine = {.cpu = cpu_name(system.machine),
                            .os = keep_format("%s %s", system.sysname, system.machine),
                            .isa = keep(seen.isa),
                            .best_isa = keep(seen.supported_isas[0]),
                            .tuning = keep(gemmscope_get_tuning()),
                            .cores = seen.cores,
                            .usable_cores = seen.usable_cores,
                            .l1_bytes = seen.l1_bytes,
                            .l2_bytes = seen.l2_bytes,
                            .l3_bytes = seen.l3_bytes};
  for (enum element_type type = 0; type < TYPE_COUNT; type++)
    machine.peak_gflops[type] = machine_peak_gflops(type);
  return machine;
}

void machine_measure_bandwidths(struct machine *machine) {
  const double far_bytes = (double)machine_cold_bytes();
  if (machine->l2_bytes)
    machine->l2_gbps = machine_read_bandwidth((double)machine->l2_bytes / 2, 1);
  if (2 * far_bytes > machine_free_memory_bytes()) return;
  machine->memory_gbps = machine_read_bandwidth(far_bytes, 1);
  machine->all_cores_memory_gbps = machine_read_bandwidth(far_bytes, machine->usable_cores);
}

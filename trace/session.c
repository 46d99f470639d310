#include "trace/session.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "call/clock.h"

atomic_bool trace_running;

// It checks errors, which is how an exit from a signal handler finds that it interrupted the
// tracer.
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static struct {
  struct trace_log log;
  struct trace_filter filter;
  const struct counter_events *events;
  trace_observer *observer;
  int64_t origin_ns;
  pthread_key_t recorder_key;
  bool has_key, shut_down;
} session = {.log.counters_note = "nothing was traced"};

static void disown_recorder(void *value) {
  pthread_mutex_lock(&lock);
  if (!session.shut_down) {
    struct trace_recorder *recorder = value;
    recorder->owned = false;
    counters_close(&recorder->lanes[0]->counters);
  }
  pthread_mutex_unlock(&lock);
}

static void destroy_recorder(struct trace_recorder *recorder) {
  for (int i = 0; i < recorder->lane_count; i++) trace_lane_destroy(recorder->lanes[i]);
  free(recorder->lanes);
  free(recorder);
}

static void clear_locked(void) {
  struct trace_log *log = &session.log;
  store_clear(&log->store);
  log->generation++;
  session.origin_ns = now_ns();
  log->calls = log->all_ns = log->filtered_calls = 0;
  if (log->shapes) shape_table_clear(log->shapes);
  for (struct trace_recorder *recorder = log->recorders; recorder; recorder = recorder->next) {
    for (int i = 0; i < recorder->lane_count; i++) {
      memset(&recorder->lanes[i]->totals, 0, sizeof(struct statistics));
      recorder->lanes[i]->seen_before = false;
    }
  }
}

static void lock_for_fork(void) { pthread_mutex_lock(&lock); }
static void unlock_in_parent(void) { pthread_mutex_unlock(&lock); }

// The child starts an empty trace of its own. A lane caught in a call may be half updated, so it
// is left alone.
static void restart_in_child(void) {
  for (struct trace_recorder *recorder = session.log.recorders, *next; recorder; recorder = next) {
    next = recorder->next;
    if (!recorder->in_call) destroy_recorder(recorder);
  }
  session.log.recorders = NULL;
  if (session.has_key) pthread_setspecific(session.recorder_key, NULL);
  clear_locked();
  // Its owner has another id here, so only ThreadSanitizer takes note of the unlocking.
  pthread_mutex_unlock(&lock);
  lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_for_fork, unlock_in_parent, restart_in_child);
}

bool trace_start(const struct trace_settings *settings) {
  const char *unavailable = settings->events ? counters_unavailable(settings->events) : NULL;
  pthread_mutex_lock(&lock);
  struct trace_log *log = &session.log;
  if (!log->shapes && !session.shut_down) {
    session.origin_ns = now_ns();
    log->shapes = calloc(1, sizeof *log->shapes);
  }
  if (log->shapes && !session.has_key) {
    session.has_key = pthread_key_create(&session.recorder_key, disown_recorder) == 0;
  }
  const bool ready = session.has_key;
  if (!log->store.memory) log->store.cap_bytes = settings->cap_bytes;
  session.filter = *settings->filter;
  session.events = unavailable ? NULL : settings->events;
  log->counting = session.events != NULL;
  log->counters_note = settings->events ? unavailable : "not asked for (GEMMSCOPE_COUNTERS=1)";
  atomic_store(&trace_running, ready);
  pthread_mutex_unlock(&lock);
  return ready;
}

void trace_stop(void) { atomic_store(&trace_running, false); }

void trace_clear(void) {
  pthread_mutex_lock(&lock);
  clear_locked();
  pthread_mutex_unlock(&lock);
}

static int lock_within_a_second(void) {
  const struct timespec deadline = timespec_of(clock_ns(CLOCK_REALTIME) + 1000000000);
  return pthread_mutex_timedlock(&lock, &deadline);
}

void trace_shut_down(void) {
  trace_stop();
  if (lock_within_a_second() != 0) return;
  clear_locked();
  for (struct trace_recorder **link = &session.log.recorders; *link;) {
    struct trace_recorder *recorder = *link;
    if (recorder->in_call) {
      link = &recorder->next;
    } else {
      *link = recorder->next;
      destroy_recorder(recorder);
    }
  }
  free(session.log.shapes);
  session.log.shapes = NULL;
  if (session.has_key) pthread_key_delete(session.recorder_key);
  session.has_key = false;
  session.shut_down = true;
  pthread_mutex_unlock(&lock);
}

// Readers write files, which are cancellation points.
bool trace_read(trace_reader *reader, void *context) {
  const int error = lock_within_a_second();
  if (error && error != EDEADLK) return false;
  int cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  reader(&session.log, context);
  pthread_setcancelstate(cancel_state, NULL);
  if (!error) pthread_mutex_unlock(&lock);
  return true;
}

void trace_observe(trace_observer *observer) {
  pthread_mutex_lock(&lock);
  session.observer = observer;
  pthread_mutex_unlock(&lock);
}

static void add_lanes(struct trace_recorder *recorder, int count) {
  struct trace_lane **lanes = realloc(recorder->lanes, (size_t)count * sizeof(struct trace_lane *));
  if (!lanes) return;
  recorder->lanes = lanes;
  while (recorder->lane_count < count && (lanes[recorder->lane_count] = trace_lane_create())) {
    recorder->lane_count++;
  }
}

static struct trace_recorder *own_recorder(void) {
  struct trace_recorder *recorder = pthread_getspecific(session.recorder_key);
  if (recorder) return recorder;
  struct trace_recorder **link = &session.log.recorders;
  int caller = 0;
  for (; *link && (*link)->owned; link = &(*link)->next) caller++;
  if (!*link) *link = calloc(1, sizeof **link);
  recorder = *link;
  if (!recorder) return NULL;
  if (recorder->lane_count == 0) add_lanes(recorder, 1);
  if (recorder->lane_count == 0 || pthread_setspecific(session.recorder_key, recorder)) return NULL;
  recorder->caller = caller;
  recorder->owned = true;
  return recorder;
}

struct trace_recorder *trace_claim(const struct call *shape) {
  struct trace_recorder *recorder = NULL;
  pthread_mutex_lock(&lock);
  if (!trace_filter_matches(&session.filter, shape->rows, shape->depth, shape->cols)) {
    session.log.filtered_calls++;
  } else if (session.has_key) {
    recorder = own_recorder();
    session.log.calls += !recorder;
  }
  if (recorder) {
    recorder->in_call = true;
    recorder->generation = session.log.generation;
    recorder->call.shape = *shape;
    for (enum side m = RHS; m < MATRICES; m++)  // a vector's direction does not affect speed
      recorder->call.shape.leading[m] = llabs(shape->leading[m]);
    recorder->call.shape.alpha = 1;
    recorder->call.shape.beta = scalar_kind(shape->beta);
    recorder->lanes[0]->events = session.events;
  }
  pthread_mutex_unlock(&lock);
  return recorder;
}

static struct trace_lane *start_clock(struct trace_lane *lane) {
  trace_lane_start_counters(lane);
  lane->origin_ns = now_ns();
  return lane;
}

struct trace_lane *trace_open(struct trace_recorder *recorder) {
  trace_lane_reset(recorder->lanes[0], STATE_PLAN);
  return start_clock(recorder->lanes[0]);
}

struct trace_lane *trace_open_single_block(struct trace_recorder *recorder,
                                           const struct plan_summary *plan, enum state first) {
  const struct call *shape = &recorder->call.shape;
  struct trace_lane *lane = recorder->lanes[0];
  recorder->call.plan = *plan;
  recorder->call.execute_ns = 0;
  trace_lane_reset(lane, first);
  trace_lane_add_block(lane, &(struct trace_block){.end_item = 1,
                                                   .end_row = shape->rows,
                                                   .end_col = shape->cols,
                                                   .end_depth = shape->depth});
  lane->thread.joined = true;
  return start_clock(lane);
}

int trace_make_lanes(struct trace_recorder *recorder, int threads) {
  if (threads <= recorder->lane_count) return threads;
  pthread_mutex_lock(&lock);
  add_lanes(recorder, threads);
  pthread_mutex_unlock(&lock);
  return recorder->lane_count < threads ? recorder->lane_count : threads;
}

void trace_planned(struct trace_recorder *recorder, const struct plan_summary *plan) {
  struct trace_lane *caller = recorder->lanes[0];
  recorder->call.plan = *plan;
  caller->reads_cpu_time = plan->long_call;
  for (int i = 1; i < plan->threads; i++) {
    struct trace_lane *lane = recorder->lanes[i];
    trace_lane_reset(lane, STATE_WAKE);
    lane->origin_ns = caller->origin_ns;
    lane->events = caller->events;
    lane->reads_cpu_time = plan->long_call;
    lane->thread.was_asleep = lane->before_call.asleep;
  }
  if (plan->threads > 1) trace_enter(caller, STATE_WAKE);
}

void trace_close(struct trace_recorder *recorder) {
  struct trace_call *call = &recorder->call;
  struct trace_lane *caller = recorder->lanes[0];
  call->wall_ns = trace_lane_now_ns(caller);
  const bool single_block = caller->empty_reservations == 0;
  if (single_block) {
    caller->thread.end_ns = call->wall_ns;
  } else {
    call->execute_ns = caller->thread.spans[0].end_ns;
  }
  for (int i = 0; i < call->plan.threads; i++) trace_lane_close(recorder->lanes[i], call->wall_ns);

  pthread_mutex_lock(&lock);
  struct trace_log *log = &session.log;
  if (recorder->generation == session.log.generation) {
    call->number = log->calls++;
    log->all_ns += call->wall_ns;
    call->start_ns = caller->origin_ns - session.origin_ns;
    call->caller = recorder->caller;
    for (int i = 0; i < call->plan.threads; i++) trace_lane_total_up(recorder->lanes[i], i > 0);
    store_offer(&log->store, call, recorder->lanes, shape_table_add(log->shapes, call),
                log->all_ns);
    if (session.observer) session.observer(log, caller->origin_ns + call->wall_ns);
  }
  recorder->in_call = false;
  pthread_mutex_unlock(&lock);
}

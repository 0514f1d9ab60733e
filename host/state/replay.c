// Playing a recording: its events as a timeline, and a machine that can be taken to any of them.
#include "state/container.h"
#include "state/landmarks.h"
#include "state/recording.h"
#include "state/supervisor.h"

enum { SLOW_MICROSECONDS = 200000 };

typedef struct {
  size_t offset; // of its event in the journal
  uint32_t run;
  int64_t time;
} Position;

struct Player {
  Text journal;
  Text marks; // one for each moment
  bool is_same_build;
  Progress progress;
  int64_t time_left; // for the run being played
  bool dropped;      // some of its output did not fit
  bool must_restart; // the latest seek failed
  Machine *view;     // NULL until it is needed
  Landmarks landmarks;
  int64_t time_played; // since the start, or the latest landmark
};

static size_t count_moments(const Player *player) { return player->marks.size / sizeof(Position); }
static Position *mark_at(const Player *player, size_t index) {
  return (Position *)player->marks.data + index;
}

static void drop_view(Player *player) {
  machine_free(player->view);
  player->view = NULL;
}

void player_free(Player *player) {
  if (!player) return;
  drop_view(player);
  landmarks_free(&player->landmarks);
  text_free(&player->journal);
  text_free(&player->marks);
  free(player);
}

Machine *player_view(AmlaSandbox *sandbox, AmlaError *error) {
  Player *player = sandbox->player;
  if (player->view && machine_fault(player->view)) drop_view(player);
  if (player->view) return player->view;
  if (player->must_restart && !amla_replay_seek(sandbox, player->progress.position, error))
    return NULL;
  player->view = sandbox_spare_machine(sandbox, sandbox->options.limits.memory, error);
  if (!player->view || machine_copy_state(player->view, sandbox->machine, false))
    return player->view;
  drop_view(player);
  fail(error, AMLA_ERROR_ENGINE, "there is not enough memory to read the replay's files");
  return NULL;
}

static bool describe_message(const Event *event, AmlaMoment *moment) {
  Fields fields = fields_of(event->bytes);
  if (event->value == AMLA_MSG_STEP) {
    moment->kind = AMLA_MOMENT_STEP;
  } else if (event->value == AMLA_MSG_START) {
    moment->kind = AMLA_MOMENT_START;
    moment->code = fields_u32(&fields) & AMLA_START_LANGUAGE;
    moment->data = fields_next(&fields);
  } else if (event->value == AMLA_MSG_RESUME) {
    moment->kind = AMLA_MOMENT_ANSWER;
    moment->id = fields_u32(&fields);
    moment->code = fields_u32(&fields);
    moment->data = fields_rest(fields);
  } else {
    moment->kind = AMLA_MOMENT_FILE;
    moment->code = (uint32_t)event->value;
    moment->name = fields_next(&fields);
    if (event->value == AMLA_MSG_FS_WRITE) moment->data = fields_rest(fields);
    return message_changes_files(event->value);
  }
  return true;
}

// False for an event that a timeline does not show.
static bool describe(const Event *event, AmlaMoment *moment) {
  *moment = (AmlaMoment){.name = BYTES(""), .data = BYTES("")};
  Fields fields = fields_of(event->bytes);
  Ending ending;
  switch (event->tag) {
  case EVENT_MESSAGE: return describe_message(event, moment);
  case EVENT_LOADED: moment->kind = AMLA_MOMENT_LOAD; return true;
  case EVENT_SCRIPT:
    moment->kind = AMLA_MOMENT_START;
    moment->code = (uint32_t)event->value;
    moment->data = event->bytes;
    return true;
  case EVENT_CALL:
    moment->kind = AMLA_MOMENT_CALL;
    moment->id = (uint32_t)event->at;
    moment->name = fields_next(&fields);
    moment->data = fields_rest(fields);
    return true;
  case EVENT_RESULT:
    if (!ending_read(event->bytes, &ending)) return false;
    moment->kind = AMLA_MOMENT_END;
    moment->code = ending.exit_code;
    if (ending.limit) moment->name = bytes_from(amla_limit_name(ending.limit));
    return true;
  default: return false;
  }
}

static bool index_journal(Player *player) {
  Fields events = fields_of(text_view(&player->journal));
  Position mark = {0};
  uint64_t ticks = 0;
  for (Event event; journal_read(&events, &event);
       mark.offset = player->journal.size - events.size) {
    AmlaMoment moment;
    bool is_shown = describe(&event, &moment);
    if (!event.tag || event.tag > EVENT_LOADED || (event.tag == EVENT_RESULT && !is_shown))
      return false;
    if (event.tag == EVENT_CLOCK) ticks = (event.at > 1 ? ticks : 0) + event.value;
    mark.time = (int64_t)(ticks * TICK_MICROSECONDS & INT64_MAX);
    if (event.tag == EVENT_LOADED) player->marks.size = 0;
    if (is_shown) text_add(&player->marks, &mark, sizeof mark);
    mark.run += event.tag == EVENT_RESULT;
  }
  return !events.broken;
}

bool amla_replay_open(AmlaSandbox *sandbox, AmlaBytes recording, size_t *count, AmlaError *error) {
  AmlaBytes sections;
  if (!sandbox_is_unused(sandbox, error) ||
      !container_open(recording, CONTAINER_RECORDING, &sections, error))
    return false;
  Player *player = NEW(Player);
  Fields build = fields_of(section_find(sections, "BILD"));
  AmlaBytes journal = section_find(sections, "JRNL");
  player->is_same_build = fields_u64(&build) == machine_build(sandbox->machine) &&
                          machine_has_programs(sandbox->machine, section_find(sections, "PROG"));
  text_bytes(&player->journal, journal);
  player->time_left = supervisor_time_allowed(sandbox, player->journal.size);
  if (!journal.data || !index_journal(player)) {
    player_free(player);
    return container_fail_damaged(CONTAINER_RECORDING, "its events cannot be read", error);
  }
  sandbox->player = player;
  *count = count_moments(player);
  return true;
}

AmlaMoment amla_replay_event(const AmlaSandbox *sandbox, size_t index) {
  const Player *player = sandbox->player;
  const Position *mark = mark_at(player, index);
  Fields events = fields_of(bytes_drop(text_view(&player->journal), mark->offset));
  Event event;
  AmlaMoment moment;
  journal_read(&events, &event);
  describe(&event, &moment);
  moment.run = mark->run;
  moment.time = mark->time;
  return moment;
}

static void begin_run(AmlaSandbox *sandbox) {
  Run *run = &sandbox->run;
  run->out.size = run->err.size = 0;
  text_free(&run->attached);
  *run = (Run){.out = run->out, .err = run->err};
  sandbox->player->dropped = false;
}

// From the recording's start if there is no landmark.
static bool restart(AmlaSandbox *sandbox, const Landmark *landmark, AmlaError *error) {
  Player *player = sandbox->player;
  player->progress = (Progress){0};
  player->time_played = 0;
  player->time_left = supervisor_time_allowed(sandbox, player->journal.size);
  begin_run(sandbox);
  // Nothing has been journaled, so this is the ready image.
  player->must_restart = !machine_roll_back(sandbox->machine, error);
  if (player->must_restart || !landmark) return !player->must_restart;
  if (!landmark_restore(landmark, sandbox)) {
    landmarks_free(&player->landmarks);
    player->must_restart = true;
    return fail(error, AMLA_ERROR_ENGINE, "there is not enough memory to move in the replay");
  }
  player->progress = landmark->progress;
  return true;
}

// The host keeps no more output once it has stopped a run for writing too much.
static bool finish_run(AmlaSandbox *sandbox, const Event *event, Supervisor *supervisor) {
  Run *run = &sandbox->run;
  Ending ending;
  ending_read(event->bytes, &ending);
  bool is_short = run->out.size < ending.out_size || run->err.size < ending.err_size;
  bool is_long = sandbox->player->dropped || run->out.size > ending.out_size ||
                 run->err.size > ending.err_size;
  if (is_short && sandbox->player->dropped) supervisor->stop = AMLA_LIMIT_OUTPUT;
  if (is_short || (is_long && ending.limit < AMLA_LIMIT_TIMEOUT)) return false;
  run->out.size = (size_t)ending.out_size;
  run->err.size = (size_t)ending.err_size;
  if (ending_hash(text_view(&run->out), text_view(&run->err)) != ending.hash) return false;
  text_bytes(&run->out, ending.out_rest);
  text_bytes(&run->err, ending.err_rest);
  run->exit_code = (int)ending.exit_code;
  run->limit = ending.limit;
  run->denied = ending.denied;
  run->rolled_back = ending.rolled_back;
  return true;
}

static bool play_event(Supervisor *supervisor, const Event *event, Fields *events) {
  AmlaSandbox *sandbox = supervisor->sandbox;
  Run *run = &sandbox->run;
  uint64_t most = sandbox->options.limits.output;
  switch (event->tag) {
  case EVENT_SCRIPT:
  case EVENT_LOADED: begin_run(sandbox); return true;
  case EVENT_RESULT: return finish_run(sandbox, event, supervisor);
  case EVENT_IMAGE:
    return event->value == machine_build(sandbox->machine) &&
           machine_play_snapshot(supervisor->machine, event->bytes);
  case EVENT_MESSAGE:
    if (event->value == AMLA_MSG_START) begin_run(sandbox);
    supervisor->room = most - MIN(most, run->out.size + run->err.size);
    supervisor->dropped = false;
    bool same = supervisor_replay(supervisor, event, events);
    sandbox->player->dropped |= supervisor->dropped;
    return same;
  default: return true;
  }
}

static bool fail_at(const Supervisor *supervisor, size_t index, AmlaError *error) {
  static const char *const kinds[] = {
      "the load",  "a file from the host", "the start", "a step", "a call", "an answer",
      "the output"};
  AmlaMoment moment = amla_replay_event(supervisor->sandbox, index);
  Text where = {0};
  text_printf(&where, "the replay %s at event %zu (%s, in run %u)",
              supervisor_limit(supervisor) ? "stopped" : "differs", index, kinds[moment.kind],
              moment.run);
  supervisor_fail(supervisor, text_string(&where),
                  supervisor->sandbox->player->is_same_build
                      ? "the recording has been altered, or needs higher limits"
                      : "it was recorded by another build of the sandbox",
                  error);
  text_free(&where);
  error->kind = AMLA_ERROR_REPLAY;
  error->number = (int)MIN(index, INT32_MAX);
  return false;
}

// Plays the next moment, and the events before it that a timeline does not show.
static bool play_moment(Supervisor *supervisor) {
  Player *player = supervisor->sandbox->player;
  Fields events = fields_of(bytes_drop(text_view(&player->journal), player->progress.played));
  Event event = {0};
  int64_t began = os_steady_clock();
  while (player->progress.played <= mark_at(player, player->progress.position)->offset) {
    if (!journal_read(&events, &event) || !play_event(supervisor, &event, &events)) return false;
    player->progress.played = player->journal.size - events.size;
  }
  player->progress.position++;
  player->time_played += os_steady_clock() - began;
  if (event.tag != EVENT_RESULT) return true;
  if (player->time_played > SLOW_MICROSECONDS) {
    landmarks_add(&player->landmarks, supervisor->sandbox, player->progress);
    player->time_played = 0;
  }
  supervisor->deadline =
      os_steady_clock() + supervisor_time_allowed(supervisor->sandbox, player->journal.size);
  return true;
}

bool amla_replay_seek(AmlaSandbox *sandbox, size_t count, AmlaError *error) {
  Player *player = sandbox->player;
  if (!player) return fail(error, AMLA_ERROR_STATE, "this sandbox has no recording to replay");
  if (count > count_moments(player))
    return fail(error, AMLA_ERROR_INVALID, "the recording has only %zu events",
                count_moments(player));
  if (count != player->progress.position) drop_view(player);
  const Landmark *landmark = landmarks_find(&player->landmarks, count);
  bool is_ahead = landmark && landmark->progress.position > player->progress.position;
  if ((count < player->progress.position || player->must_restart || is_ahead) &&
      !restart(sandbox, landmark, error))
    return false;
  Supervisor supervisor;
  supervisor_begin(&supervisor, sandbox, sandbox->machine, player->time_left);
  supervisor.out = &sandbox->run.out;
  supervisor.err = &sandbox->run.err;
  while (player->progress.position < count && !player->must_restart)
    player->must_restart = !play_moment(&supervisor);
  supervisor_end(&supervisor);
  player->time_left = supervisor.deadline - os_steady_clock();
  return !player->must_restart || fail_at(&supervisor, player->progress.position, error);
}

// Matches and searches with a plan. A pattern gets one once it has been used on enough text.
#include "regex.h"

#include <stddef.h>

enum { TEXT_BEFORE_PLAN = 1024, CALL_AS_TEXT = 16, CHOICES_MAX = 512 };
// It looks for signals after the first, in characters and steps. One attempt may take the second.
enum { WORK_PER_CHECK = 1 << 14, ATTEMPT_WORK_MAX = 1 << 22 };

typedef enum { FAILED, MATCHED, DECLINED, PAUSED } Outcome;

// What to do on failure. For a run, `at` is where it ends now and `bound` how far that may move.
// For a mark, they are what it and the last index were.
typedef struct {
  const Step *step;
  const Py_UCS1 *at, *bound;
} Choice;

typedef struct {
  const Plan *plan;
  SRE_STATE *state;
  const Py_UCS1 *start;
  Choice choices[CHOICES_MAX];
} Matcher;

// These are compiled once for bytes, with no call in any loop, and once for wider characters.
#define FOR_EACH_WIDTH static inline Py_ALWAYS_INLINE

FOR_EACH_WIDTH Py_UCS4 character_at(const Py_UCS1 *at, int width) {
  return PyUnicode_READ(width, at, 0);
}

FOR_EACH_WIDTH bool takes(const Step *step, const Py_UCS1 *at, int width) {
  Py_UCS4 character = character_at(at, width);
  return character < TABLE_SIZE ? step->table[character] & IN_SET
                                : fast_regex_takes(step->item, character);
}

FOR_EACH_WIDTH bool may_come(const Step *step, int flag, const Py_UCS1 *at, const Py_UCS1 *end,
                             int width) {
  return at == end || character_at(at, width) >= TABLE_SIZE ||
         (step->table[character_at(at, width)] & flag);
}

FOR_EACH_WIDTH const Py_UCS1 *skip_run(const Step *step, const Py_UCS1 *at, const Py_UCS1 *end,
                                       int width) {
  while (at < end && takes(step, at, width)) at += width;
  return at;
}

FOR_EACH_WIDTH const Py_UCS1 *advance(const Py_UCS1 *at, uint32_t count, const Py_UCS1 *end,
                                      int width) {
  return count < (size_t)(end - at) / (size_t)width ? at + (size_t)count * (size_t)width : end;
}

FOR_EACH_WIDTH bool is_at(const Step *step, const Py_UCS1 *at, const Py_UCS1 *first,
                          const Py_UCS1 *end, int width) {
  if (step->item) {
    bool is_boundary =
        (at > first && takes(step, at - width, width)) != (at < end && takes(step, at, width));
    return first != end && is_boundary == (step->value == SRE_AT_BOUNDARY);
  }
  switch (step->value) {
  case SRE_AT_BEGINNING_LINE: return at == first || character_at(at - width, width) == '\n';
  case SRE_AT_END: return at == end || (at + width == end && character_at(at, width) == '\n');
  case SRE_AT_END_LINE: return at == end || character_at(at, width) == '\n';
  case SRE_AT_END_STRING: return at == end;
  default: return at == first;
  }
}

FOR_EACH_WIDTH bool sees(const Step *look, const Py_UCS1 *at, const Py_UCS1 *first,
                         const Py_UCS1 *end, int width) {
  if ((size_t)(at - first) / (size_t)width < look->min) return false;
  at -= (size_t)look->min * (size_t)width;
  for (const Step *step = look + 1; step <= look + look->max; step++, at += width)
    if (at == end || !takes(step, at, width)) return false;
  return true;
}

// One attempt, at the matcher's start. On failure the marks are as they were, or will all be set
// again.
FOR_EACH_WIDTH Outcome attempt(Matcher *matcher, int width) {
  SRE_STATE *state = matcher->state;
  const Step *step = matcher->plan->steps;
  const Py_UCS1 *at = matcher->start, *end = state->end, *bound;
  Choice *top = matcher->choices;
  for (;;) {
    if (step->kind == STEP_ONE) {
      if (at == end || !takes(step, at, width)) goto backtrack;
      at += width;
      step++;
      continue;
    }
    if (top == matcher->choices + CHOICES_MAX) return DECLINED;
    switch (step->kind) {
    case STEP_RUN:
      bound = at;
      at = skip_run(step, at, advance(at, step->max, end, width), width);
      state->sigcount += (unsigned)(at - bound);
      if ((size_t)(at - bound) / (size_t)width < step->min) goto backtrack;
      bound += (size_t)step->min * (size_t)width;
      if (at > bound && !step->is_possessive && !(width == 1 && step->is_disjoint))
        *top++ = (Choice){step, at, bound};
      break;
    case STEP_LAZY:
      bound = advance(at, step->max, end, width);
      if ((size_t)(end - at) / (size_t)width < step->min) goto backtrack;
      for (uint32_t i = 0; i < step->min; i++, at += width)
        if (!takes(step, at, width)) goto backtrack;
      state->sigcount += step->min;
      *top++ = (Choice){step, at, bound};
      break;
    case STEP_MARK:
      if (matcher->plan->has_splits)
        *top++ =
            (Choice){step, state->mark[step->value], (const Py_UCS1 *)(intptr_t)state->lastindex};
      state->mark[step->value] = at;
      if (step->value & 1) state->lastindex = (int)step->value / 2 + 1;
      break;
    case STEP_AT:
      if (!is_at(step, at, state->beginning, end, width)) goto backtrack;
      break;
    case STEP_LOOK:
      if (sees(step, at, state->beginning, end, width) != step->value) goto backtrack;
      step += step->max;
      break;
    case STEP_SPLIT:
      if (may_come(step, MAY_FOLLOW, at, end, width)) {
        if (may_come(step, MAY_BRANCH, at, end, width)) *top++ = (Choice){step, at};
        break;
      }
      [[fallthrough]];
    case STEP_JUMP: step = matcher->plan->steps + step->value; continue;
    default:
      if ((state->match_all && at != end) || (state->must_advance && at == state->start))
        goto backtrack;
      state->ptr = at;
      return MATCHED;
    }
    step++;
    continue;

  backtrack:
    for (;; top--) {
      if (top == matcher->choices) return FAILED;
      if (++state->sigcount > ATTEMPT_WORK_MAX) return DECLINED;
      step = top[-1].step, at = top[-1].at, bound = top[-1].bound;
      if (step->kind == STEP_RUN) {
        if (at == bound) continue;
        do at -= width;
        while (at > bound && !may_come(step, MAY_FOLLOW, at, end, width));
      } else if (step->kind == STEP_LAZY) {
        if (at == bound || !takes(step, at, width)) continue;
        do at += width;
        while (at < bound && !may_come(step, MAY_FOLLOW, at, end, width) && takes(step, at, width));
        state->sigcount += (unsigned)(at - top[-1].at);
      } else if (step->kind == STEP_MARK) {
        state->mark[step->value] = at;
        state->lastindex = (int)(intptr_t)bound;
        continue;
      }
      break;
    }
    if (step->kind == STEP_SPLIT) {
      top--;
      step = matcher->plan->steps + step->value;
    } else {
      top[-1].at = at;
      step++;
    }
  }
}

static Py_NO_INLINE Outcome attempt_narrow(Matcher *matcher) { return attempt(matcher, 1); }
static Py_NO_INLINE Outcome attempt_2(Matcher *matcher) { return attempt(matcher, 2); }
static Py_NO_INLINE Outcome attempt_4(Matcher *matcher) { return attempt(matcher, 4); }

static inline Outcome attempt_any(Matcher *matcher, int width) {
  return width == 1   ? attempt_narrow(matcher)
         : width == 2 ? attempt_2(matcher)
                      : attempt_4(matcher);
}

FOR_EACH_WIDTH bool may_start(const Plan *plan, Py_UCS4 character) {
  if (character < TABLE_SIZE) return plan->starts[character];
  return !plan->charset || sre_set_has(plan->charset, character);
}

// Every start before the matcher's has failed.
FOR_EACH_WIDTH Outcome search(Matcher *matcher, int width) {
  const Plan *plan = matcher->plan;
  const Py_UCS1 *at = matcher->start, *end = matcher->state->end;
  for (;;) {
    if (width == 1 && plan->only_start >= 0)
      at = memchr(at, plan->only_start, (size_t)(end - at)) ?: end;
    else
      while (at < end && !may_start(plan, character_at(at, width))) at += width;
    matcher->start = at;
    if (++matcher->state->sigcount > WORK_PER_CHECK) return PAUSED;
    Outcome outcome = attempt_any(matcher, width);
    if (outcome != FAILED || at == end) return outcome;
    // A later start within the same run would try only what this one has.
    const Py_UCS1 *after = plan->leading_run ? skip_run(plan->leading_run, at, end, width) : at;
    at = Py_MAX(after, at + width);
  }
}

static Py_NO_INLINE Outcome fast_regex_run(Matcher *matcher, bool is_search) {
  int width = matcher->state->charsize;
  if (!is_search || matcher->plan->is_anchored) return attempt_any(matcher, width);
  return width == 1 ? search(matcher, 1) : width == 2 ? search(matcher, 2) : search(matcher, 4);
}

static const Plan *find_plan(PatternObject *pattern, const SRE_STATE *state) {
  if (pattern->text_seen >= TEXT_BEFORE_PLAN) return pattern->plan;
  pattern->text_seen +=
      CALL_AS_TEXT + (size_t)((const char *)state->end - (const char *)state->start);
  if (pattern->text_seen >= TEXT_BEFORE_PLAN)
    pattern->plan = fast_regex_plan(pattern->code, (size_t)pattern->codesize);
  return pattern->plan;
}

// Unlike the other fast paths it may pause, so its name must not make it a barrier.
bool regex_with_plan(void *sre_state, Py_UCS4 *code, bool is_search, Py_ssize_t *status) {
  SRE_STATE *state = sre_state;
  PatternObject *pattern = (PatternObject *)((char *)code - offsetof(PatternObject, code));
  Matcher matcher;
  matcher.state = state;
  matcher.start = is_search ? state->start : state->ptr;
  if (state->start > state->end || !(matcher.plan = find_plan(pattern, state))) return false;
  for (Py_ssize_t i = 0; i < 2 * pattern->groups; i++) state->mark[i] = NULL;
  Outcome outcome;
  do {
    if (state->sigcount > WORK_PER_CHECK) {
      state->sigcount = 0;
      *status = -1;
      if (PyErr_CheckSignals() < 0) return true;
    }
    outcome = fast_regex_run(&matcher, is_search);
  } while (outcome == PAUSED);

  state->must_advance &= matcher.start == state->start;
  state->start = matcher.start;
  if (outcome == MATCHED)
    state->lastmark = 2 * (int)pattern->groups - 1;
  else
    state->lastindex = -1;
  *status = outcome == MATCHED;
  return outcome != DECLINED;
}

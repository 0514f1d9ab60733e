// Moving the engine's stack into linear memory and back. build-support/wasm/pausing.py writes these
// functions' bodies, and rewrites their callers.
#pragma once

// Makes every caller, up to pause_resume, append its frame at `to` and return. To the caller, it
// returns when its frame is resumed.
void pause_unwind(char *to, char *limit);
// After pause_resume: the end of the frames that were written, or NULL if it did not pause.
char *pause_unwound(void);
// Runs the function of a frame until it returns or pauses, and gives the frame that follows, which
// is its caller's. With NULL it runs pause_on_start.
char *pause_resume(char *frame);
int pause_barrier_count(void);

// The runtime defines these.
void pause_on_start(void);
// A frame would not fit below the limit.
_Noreturn void pause_on_overflow(void);

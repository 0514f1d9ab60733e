// Opening and closing the pages that safepoints read.
#include "base/os.h"
#include "engine/safepoints.h"
#include "engine/signals.h"

#if HAS_SAFEPOINTS
#include <sys/mman.h>
#endif

static Lock lock;
static SafepointPage *open_pages;

void safepoints_init(void) { os_hold_across_fork(&lock); }

static bool set_readable(SafepointPage *page, bool is_readable) {
#if HAS_SAFEPOINTS
  return mprotect(page->start, WASM_PAGE, is_readable ? PROT_READ : PROT_NONE) == 0;
#else
  (void)page, (void)is_readable;
  return false;
#endif
}

bool safepoint_open(SafepointPage *page) {
  lock_take(&lock);
  if (!page->is_open && set_readable(page, true)) {
    page->is_open = true;
    page->next = open_pages;
    if (open_pages) open_pages->link = &page->next;
    page->link = &open_pages;
    open_pages = page;
  }
  bool is_open = page->is_open;
  lock_drop(&lock);
  return is_open;
}

static void unlink_page(SafepointPage *page) {
  *page->link = page->next;
  if (page->next) page->next->link = page->link;
}

void safepoint_forget(SafepointPage *page) {
  lock_take(&lock);
  if (page->is_open) unlink_page(page);
  lock_drop(&lock);
}

void safepoints_close_unused(void) {
  lock_take(&lock);
  for (SafepointPage *page = open_pages; page; page = page->next) {
    if (atomic_exchange(&page->is_used, false)) continue;
    signals_check();
    // The flag goes first, since the guest's signal may come at once.
    page->is_open = false;
    if (set_readable(page, false))
      unlink_page(page);
    else
      page->is_open = true;
  }
  lock_drop(&lock);
}

// What the engine holds though no variable shows it, and which a save must therefore not hold.

COLD_CODE_BEGIN

void engine_forget_latest(JSContext *ctx) {
  if (ctx->last_match.code) {
    js_free_string(ctx->rt, ctx->last_match.code);
    js_free_string(ctx->rt, ctx->last_match.text);
  }
  ctx->last_match = (struct LastMatch){0};
  set_value(ctx, &ctx->thrown_value, JS_UNDEFINED);
  set_value(ctx, &ctx->throwing_function, JS_UNDEFINED);
}

typedef VEC(JSString *) BorrowingStrings;

static void find_borrowing_strings(JSRuntime *rt, Heap *heap, BorrowingStrings *found) {
  size_t largest = sizeof(JSMallocBlockHeader) + sizeof(JSString) + sizeof(JSStringSlice) + 1;
  for (int class = 0; class <= arena_get_size_index(largest); class ++) {
    struct list_head *link;
    list_for_each(link, &rt->arena_state.arena_list[class]) {
      JSArena *arena = list_entry(link, JSArena, link);
      for (unsigned index = 0; index < arena->n_blocks; index++) {
        JSMallocBlockHeader *block = arena_get_block(arena, index, arena_block_sizes[class]);
        if (block->gc_obj_type == BORROWING_STRING)
          vec_push(heap, found, (JSString *)block->user_data);
      }
    }
  }
}

static void *lender_of(JSString *string) { return ((JSStringSlice *)(string + 1))->parent; }

// The string whose own characters, or whose blob, this one shows.
static JSString *owner_of(JSString *string) {
  return string->kind == JS_STRING_KIND_SLICE ? lender_of(string) : string;
}

static void keep_characters(Scrub *scrub, JSString *string) {
  JSString *owner = owner_of(string);
  // An owner that something other than its slices holds is kept whole.
  JSString *kept = JS_REF_COUNT(owner) ? owner : string;
  char *start = strv(kept);
  size_t size = (size_t)kept->len << kept->is_wide_char;
  if (owner->kind == JS_STRING_KIND_NORMAL && kept != owner) {
    size_t whole = (size_t)owner->len << owner->is_wide_char, at = start - (char *)strv(owner);
    scrub_keep(scrub, (Claim){strv(owner), whole, whole, 1, owner, at, at + size});
  }
#ifdef QUICK_TEXT
  if (owner->kind == JS_STRING_KIND_SHARED && JS_REF_COUNT(string)) {
    Blob *blob = lender_of(owner);
    scrub_keep_part(scrub, owner, (Slice){blob, start - blob->data, size});
  }
#endif
}

void engine_claim_strings(JSContext *ctx, Scrub *scrub) {
  BorrowingStrings strings = {0};
  find_borrowing_strings(ctx->rt, &scrub->heap, &strings);
  JSString **first = strings.items;
  // Without its slices' counts, an owner that only they hold has none.
  for (size_t i = 0; i < strings.count; i++)
    JS_REF_COUNT(owner_of(first[i])) -= first[i]->kind == JS_STRING_KIND_SLICE;
  for (size_t i = 0; i < strings.count; i++) keep_characters(scrub, first[i]);
  for (size_t i = 0; i < strings.count; i++)
    JS_REF_COUNT(owner_of(first[i])) += first[i]->kind == JS_STRING_KIND_SLICE;
}

COLD_CODE_END

// libyaml skips comments, so they are found in the gaps between what it reads, and given to the
// nodes that yq gives them to.
#pragma once

#include "node.h"

typedef struct {
  Str text;
  const char *cursor; // how far the text has been searched
  Node *last;         // the last scalar, alias or flow collection
  const char *last_end;
  Str head;       // for the next entry
  Str after_dash; // for the next scalar: the comment in "- # comment"
} Comments;

// Reads the gap up to `next`, which is a node's start or, if `is_end`, a closing mark's.
void comments_read(Comments *comments, const char *next, bool is_end);
// Gives the comments that are waiting to a node that has just been added to its parent.
void comments_attach(Comments *comments, Node *node);
// The comment in a block scalar's first line.
void comments_read_block_header(Node *scalar, Str source);

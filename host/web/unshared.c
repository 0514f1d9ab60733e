// The rest of engine.h, for an engine whose instances cannot share pages.
#include "engine/engine.h"

bool instance_share(Instance *instance) {
  (void)instance;
  return false;
}

size_t instance_shared_size(Instance *instance) {
  (void)instance;
  return 0;
}

bool instance_inherit(Instance *instance, Instance *original) {
  (void)instance, (void)original;
  return false;
}

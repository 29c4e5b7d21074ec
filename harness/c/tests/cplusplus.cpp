// C++ accepts the header and an exported model, and links to the same symbols.

#include "microbayes.h"
#include "pump.h"

static_assert(alignof(mbayes_normal) == alignof(uint64_t), "alignment is known at compile time");

int main() {
    mbayes_mixture2x2 pump{};
    mbayes_status loaded =
        mbayes_mixture2x2_load(&pump, sizeof pump, pump_snapshot, sizeof pump_snapshot);
    return loaded != MBAYES_OK || mbayes_self_test() != MBAYES_OK;
}

#ifndef SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_TRAINER_H_
#define SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_TRAINER_H_

#include <memory>

#include "engine/backend/ascend/card/card.h"
#include "engine/backend/ascend/card/options.h"
#include "engine/backend/device_trainer.h"

namespace sparsecore::ascend {

// The caller's side of a training. It prepares on the caller's thread, and hands each piece of work
// to the card's keeper, which runs it in a DeviceTraining. While the card also scores, it rests
// between pieces, so as to take no more than its share. Both arguments must outlive it.
std::unique_ptr<DeviceTrainer> CreateCardTrainer(Card& card, const Options& options);

}  // namespace sparsecore::ascend

#endif  // SPARSECORE_ENGINE_BACKEND_ASCEND_CARD_CARD_TRAINER_H_

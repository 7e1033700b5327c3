#ifndef SPARSECORE_TRAINER_EVALUATION_SCORE_EXAMPLES_H_
#define SPARSECORE_TRAINER_EVALUATION_SCORE_EXAMPLES_H_

#include <span>
#include <vector>

#include "engine/model/model.h"
#include "trainer/data/example.h"
#include "trainer/evaluation/evaluation.h"
#include "trainer/thread_pool.h"

namespace sparsecore {

// What scoring on the CPU would give, in order. They point to the examples' labels.
std::vector<Outcome> ScoreExamples(const Model& model, const Selection& examples, ThreadPool& pool);

// The network's scores alone, with no smoothing and no novelty. It is quicker.
std::vector<Outcome> ClassifyExamples(const Model& model, const Selection& examples,
                                      ThreadPool& pool);

// Sets each example's `misjudged` by whether `model` gets it wrong, whatever the budget.
void MarkMisjudged(const Model& model, std::span<Example> examples, ThreadPool& pool);

}  // namespace sparsecore

#endif  // SPARSECORE_TRAINER_EVALUATION_SCORE_EXAMPLES_H_

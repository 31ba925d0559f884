// Gives a loop directive a loop of one trip to apply to, if its own does not
// count with an integer. Its `private` and `reduction` clauses keep their
// scope.
//
//   !$acc loop seq private(t)         !$acc loop seq private(t)
//   do while (x > 1)             =>   do once = 1, 1
//                                       do while (x > 1)

#pragma once

#include "../nodes.h"

inline void countOnce(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  DoConstruct *loop = acc ? acc->doLoop() : nullptr;
  if (!loop || countingOf(*loop))
    return;
  Nodes make{context, acc->source};
  using Clause = AccClause;
  if (!acc->has<Clause::Seq>())
    make.warn(
        "this loop runs in order, because it does not count with an integer"_warn_en_US);
  acc->remove<Clause::Seq, Clause::Auto, Clause::Independent, Clause::Gang,
              Clause::Worker, Clause::Vector, Clause::Collapse, Clause::Tile>();
  acc->add(Clause::Seq{});
  auto one = [&] { return ScalarExpr{Indirection{make.integer(1)}}; };
  *acc->loop = make.doLoop(
      {ScalarName{make.variable("once")}, one(), one(), std::nullopt},
      make.blockOf(make.item(std::move(*loop))));
}

// Gives a loop directive its loop, where the parser has not: after hints, or if
// it ends at a label. This stands in for flang's own step, which also refuses
// nests that later rewrites mend.

#pragma once

#include "../nodes.h"

inline void attachLoop(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  if (!acc || !acc->loop)
    return;
  if (!acc->doLoop()) {
    auto next = std::find_if_not(std::next(site.place), site.block.end(),
                                 as<CompilerDirective>);
    auto *loop = next == site.block.end() ? nullptr : as<DoConstruct>(*next);
    if (!loop) {
      context.Say(acc->source, "a 'do' loop must follow '%s'"_err_en_US,
                  acc->name());
      return;
    }
    *acc->loop = std::move(*loop);
    site.block.erase(std::next(site.place), std::next(next));
  }
  // A branch to the loop is one to its directive.
  auto &start = std::get<0>(acc->doLoop()->t);
  if (auto label = std::exchange(start.label, std::nullopt))
    site.block.insert(site.place,
                      Nodes{context, start.source}.labelled(*label));
}

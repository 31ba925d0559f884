// Mends the variables in clauses that flang does not resolve, or misreads.

#pragma once

#include "../nodes.h"

/// flang looks up a common block only in some clauses, and not in `no_create`.
inline void resolveCommonBlocks(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  if (!acc)
    return;
  Visit visit;
  visit.objects = [&](AccObjectList &objects) {
    for (AccObject &object : objects.v)
      if (auto *block = in<Name>(object.u); block && !block->symbol)
        block->symbol = context.FindScope(acc->source)
                            .FindCommonBlockInVisibleScopes(block->source);
  };
  for (AccClause &clause : acc->clauses)
    walk(clause, visit);
}

/// The ranges of a subarray that flang refuses or widens: those with a stride,
/// and those that are seen to be empty.
inline std::vector<SubscriptTriplet *>
unusualRanges(AccObject &object, SemanticsContext &context) {
  auto constant = [&](std::optional<Subscript> &given) {
    auto value =
        given ? Fortran::semantics::AnalyzeExpr(context, *given) : std::nullopt;
    return Fortran::evaluate::ToInt64(
        Fortran::evaluate::Fold(context.foldingContext(), std::move(value)));
  };
  auto *designator = in<Designator>(object.u);
  auto *reference = designator ? in<DataRef>(designator->u) : nullptr;
  auto *element = reference ? in<ArrayElement>(reference->u) : nullptr;
  std::vector<SubscriptTriplet *> found;
  if (!element)
    return found;
  for (SectionSubscript &subscript : element->subscripts)
    if (auto *range = in<SubscriptTriplet>(subscript.u)) {
      auto &[lower, upper, stride] = range->t;
      auto first = constant(lower), last = constant(upper);
      if ((stride && constant(stride) != 1) ||
          (first && last && *last < *first))
        found.push_back(range);
    }
  return found;
}

/// Gives such a subarray a name, whose descriptor has the stride.
///
///   !$acc update self(a(1:n:2))   =>   associate (s => a(1:n:2))
///                                        !$acc update self(s)
///
/// A private copy or a reduction can cover the whole dimension instead.
inline void nameUnusualSections(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  if (!acc)
    return;
  Nodes make{context, acc->source};
  std::vector<std::pair<Name, Designator>> sections;
  for (AccClause &clause : acc->clauses) {
    bool isPrivate =
        isPrivatising(clause) || in<AccClause::UseDevice>(clause.u);
    Visit visit;
    visit.objects = [&](AccObjectList &objects) {
      for (AccObject &object : objects.v) {
        auto ranges = unusualRanges(object, context);
        if (isPrivate || ranges.empty()) {
          for (SubscriptTriplet *range : ranges)
            range->t = {};
          continue;
        }
        Designator &section = *in<Designator>(object.u);
        Nodes there{context, section.source};
        if (auto alias = there.alias(section.source, section))
          sections.emplace_back(
              *alias, std::exchange(section, there.designator(*alias)));
      }
    };
    walk(clause, visit);
  }
  for (auto &[alias, section] : sections)
    make.associate(*site, alias, std::move(section));
}

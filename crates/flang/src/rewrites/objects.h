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
/// An empty one needs no private copy.
inline void nameUnusualSections(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  if (!acc)
    return;
  Nodes make{context, acc->source};
  bool isStandalone = !acc->loop && !acc->block;
  std::vector<std::pair<Name, Designator>> sections;
  auto isDropped = [&](AccObject &object, AccClause &clause) {
    auto ranges = unusualRanges(object, context);
    if (ranges.empty())
      return false;
    Designator &section = *in<Designator>(object.u);
    const Symbol *variable = GetFirstName(section).symbol;
    bool hasStride = llvm::any_of(ranges, [](SubscriptTriplet *range) {
      return std::get<2>(range->t).has_value();
    });
    bool mayBeAbsent = variable && IsOptional(*variable) &&
                       !(isStandalone && acc->has<AccClause::If>());
    if (isPrivatising(clause) || mayBeAbsent) {
      if (hasStride)
        context.Say(
            section.source,
            "this subarray cannot have a stride, since it is %s"_err_en_US,
            mayBeAbsent ? "of an optional argument" : "private or reduced");
      return isPrivatising(clause);
    }
    Nodes there{context, section.source};
    if (in<AccClause::UseDevice>(clause.u))
      for (SubscriptTriplet *range : ranges)
        range->t = {};
    else if (auto alias = there.alias(section.source, section))
      sections.emplace_back(*alias,
                            std::exchange(section, there.designator(*alias)));
    return false;
  };
  for (AccClause &clause : acc->clauses) {
    Visit visit;
    visit.objects = [&](AccObjectList &objects) {
      objects.v.remove_if(
          [&](AccObject &object) { return isDropped(object, clause); });
    };
    walk(clause, visit);
  }
  if (sections.empty())
    return;

  // A directive that is turned off must not touch its variables.
  std::optional<Expr> condition;
  for (AccClause &clause : acc->clauses)
    if (auto *test = in<AccClause::If>(clause.u); test && isStandalone)
      condition = std::move(test->v.thing.value());
  if (condition)
    acc->remove<AccClause::If>();
  for (auto &[alias, section] : sections)
    make.associate(*site, alias, std::move(section));
  if (condition)
    *site = make.ifThen(make.condition(std::move(*condition)),
                        make.blockOf(std::move(*site)));
}

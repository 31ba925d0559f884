// Limits `collapse` and `tile` to the loops that can be joined. flang joins as
// many as it is told to: it drops the statements around them, and evaluates
// every limit before any index has a value.
//
//   !$acc loop collapse(force:2)        !$acc loop collapse(1)
//   do j = 1, n                         do j = 1, n
//     t = a(j)                     =>     t = a(j)
//     do i = 1, m                         !$acc loop independent
//                                         do i = 1, m

#pragma once

#include "branches.h"

/// The loop that is all of `body`, but for hints and `continue` after it.
inline DoConstruct *onlyLoopIn(Block &body) {
  auto isIdle = [](Item &item) {
    return asAcc<OpenACCCacheConstruct>(item) ||
           (isContinue(item) && !as<Statement<ActionStmt>>(item)->label);
  };
  auto first = llvm::find_if_not(body, isIdle);
  if (first == body.end() || !as<DoConstruct>(*first) ||
      !std::all_of(std::next(first), body.end(), isContinue))
    return nullptr;
  body.erase(body.begin(), first);
  return as<DoConstruct>(*first);
}

/// Up to `wanted` tightly nested loops whose limits use none of their indices.
inline std::vector<DoConstruct *>
joinable(DoConstruct &outer, std::size_t wanted, SemanticsContext &context) {
  std::vector<DoConstruct *> nest{&outer};
  while (nest.size() < wanted) {
    DoConstruct *inner = onlyLoopIn(bodyOf(*nest.back()));
    if (!inner || !countingOf(*inner))
      break;
    auto isIndex = [&](const Symbol &symbol) {
      return llvm::any_of(nest, [&](DoConstruct *joined) {
        return symbol.name() == countingOf(*joined)->name.thing.source;
      });
    };
    // After folding, `size(a(:, j))` does not use `j`.
    auto usesIndex = [&](ScalarExpr &limit) {
      auto value = Fortran::semantics::AnalyzeExpr(context, limit);
      return value &&
             llvm::any_of(Fortran::evaluate::CollectSymbols(*value), isIndex);
    };
    auto &[index, lower, upper, step] = *countingOf(*inner);
    if (usesIndex(lower) || usesIndex(upper) || (step && usesIndex(*step)))
      break;
    nest.push_back(inner);
  }
  return nest;
}

/// How many loops are nested in `item`, itself included.
inline std::size_t depthOf(Item &item) {
  std::size_t inner = 0;
  Visit visit;
  visit.block = [&](Block &block) {
    for (Item &held : block)
      inner = std::max(inner, depthOf(held));
  };
  walk(item, visit);
  return inner + !!loopAt(item);
}

/// How many loops `clause` applies to, or 0.
inline std::size_t loopsOf(AccClause &clause, SemanticsContext &context) {
  if (auto *tile = in<AccClause::Tile>(clause.u))
    return tile->v.v.size();
  auto *collapse = in<AccClause::Collapse>(clause.u);
  auto count = collapse
                   ? Fortran::evaluate::ToInt64(Fortran::semantics::AnalyzeExpr(
                         context, std::get<1>(collapse->v.t)))
                   : std::nullopt;
  return std::max<std::int64_t>(count.value_or(0), 0);
}

inline std::size_t loopsOf(Acc &acc, SemanticsContext &context) {
  std::size_t most = 1;
  for (AccClause &clause : acc.clauses)
    most = std::max(most, loopsOf(clause, context));
  return most;
}

/// The next loop of a nest, if it is the only one.
inline Item *restOfNest(Block &body) {
  Item *only = nullptr;
  for (Item &item : body)
    if (depthOf(item) > 0 && std::exchange(only, &item))
      return nullptr;
  auto *loop = only ? as<DoConstruct>(*only) : nullptr;
  return loop && countingOf(*loop) && !std::get<0>(loop->t).label ? only
                                                                  : nullptr;
}

/// The private arrays and records of which each iteration of `rest` needs a
/// copy too. That cannot be, if the code around it uses one.
inline std::optional<std::vector<Name>> copiesFor(Item &rest, Acc &acc,
                                                  Block &body) {
  std::vector<Name> copies;
  bool isPossible = true;
  Visit listed;
  listed.objects = [&](AccObjectList &objects) {
    for (AccObject &object : objects.v) {
      auto *designator = in<Designator>(object.u);
      const Name *name =
          designator ? GetDesignatorNameIfDataRef(*designator) : nullptr;
      const auto *type =
          name && name->symbol ? name->symbol->GetType() : nullptr;
      isPossible &= type != nullptr;
      if (type && (name->symbol->Rank() > 0 || type->AsDerived() ||
                   type->category() == type->Character))
        copies.push_back(*name);
    }
  };
  for (AccClause &clause : acc.clauses)
    if (in<AccClause::Private>(clause.u) ||
        in<AccClause::Firstprivate>(clause.u)) {
      std::size_t before = copies.size();
      walk(clause, listed);
      isPossible &= in<AccClause::Private>(clause.u) || copies.size() == before;
    }
  Visit used;
  used.name = [&](Name &name) {
    for (Name &copy : copies)
      isPossible &= name.source != copy.source;
  };
  for (Item &item : body)
    if (&item != &rest)
      walk(item, used);
  return isPossible ? std::optional{copies} : std::nullopt;
}

inline void limitNest(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  if (!acc || !acc->doLoop())
    return;
  Nodes make{context, acc->source};
  std::size_t wanted = loopsOf(*acc, context);
  auto nest = joinable(*acc->doLoop(), wanted, context);
  bool isForced = false;
  for (AccClause &clause : acc->clauses) {
    std::size_t loops = std::min(loopsOf(clause, context), nest.size());
    if (auto *tile = in<AccClause::Tile>(clause.u)) {
      // Its sizes run from the innermost loop outwards.
      while (tile->v.v.size() > loops)
        tile->v.v.pop_front();
    } else if (auto *collapse = in<AccClause::Collapse>(clause.u); loops) {
      isForced |= std::get<bool>(collapse->v.t);
      *collapse = make.collapse(loops);
    }
  }
  if (nest.size() == wanted)
    return;
  if (depthOf(*site) < wanted) {
    context.Say(
        acc->source,
        "this directive applies to %zd nested loops, but there are %zd"_err_en_US,
        wanted, depthOf(*site));
    return;
  }
  if (acc->has<AccClause::Seq>())
    return;

  Block &body = bodyOf(*nest.back());
  Item *rest = isForced || onlyLoopIn(body) ? restOfNest(body) : nullptr;
  auto copies = rest ? copiesFor(*rest, *acc, body) : std::nullopt;
  if (!copies) {
    make.warn(
        "only %zd of these %zd loops can be joined; the others run in order within each iteration"_warn_en_US,
        nest.size(), wanted);
    return;
  }
  Nodes inner{context, std::get<0>(as<DoConstruct>(*rest)->t).source};
  Acc added = inner.addLoopDirective(*rest);
  for (Name &copy : *copies)
    added.add(AccClause::Private{inner.objects(copy)});
  if (wanted - nest.size() > 1)
    added.add(AccClause::Collapse{
        AccCollapseArg{bool{isForced}, inner.constant(wanted - nest.size())}});
  if (acc->has<AccClause::Independent>())
    added.add(AccClause::Independent{});
  if (acc->has<AccClause::Auto>())
    added.add(AccClause::Auto{});
}

/// In `kernels`, flang makes a loop that can be parallel of a plain `do` only
/// if it holds no branch. With a directive it always does.
inline void markLoopWithBranches(const Site &site, SemanticsContext &context) {
  auto *loop = as<DoConstruct>(*site);
  if (!loop || !countingOf(*loop) || std::get<0>(loop->t).label ||
      !site.around(&Acc::isKernels))
    return;
  if (auto outer = site.around(&Acc::doLoop))
    if (llvm::is_contained(
            joinable(*outer->doLoop(), loopsOf(*outer, context), context),
            loop))
      return;
  bool hasBranch = false;
  Visit visit;
  visit.target = [&](Label &) { hasBranch = true; };
  walk(*site, visit);
  forEachSiteIn(site, [&](const Site &inner) {
    ActionStmt *action = actionOf(*inner);
    DoConstruct *held = as<DoConstruct>(*inner);
    hasBranch |=
        (held && !countingOf(*held)) || as<CaseConstruct>(*inner) ||
        as<SelectTypeConstruct>(*inner) || as<SelectRankConstruct>(*inner) ||
        (action && (in<CycleStmt>(action->u) || in<ExitStmt>(action->u) ||
                    in<StopStmt>(action->u)));
  });
  // A loop that is left early runs in order either way.
  if (WaysOut ways(site); hasBranch && ways.empty() && !ways.hasOwnExit)
    Nodes{context, std::get<0>(loop->t).source}.addLoopDirective(*site);
}

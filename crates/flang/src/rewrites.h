// Rewrites the OpenACC that flang 22 loses, refuses or crashes on into forms
// that it compiles. The rewrites edit the parse tree between flang's own steps,
// so its checks still apply and every position is the user's. To add one, write
// a header in rewrites/ that opens with an example, and list it here.

#pragma once

#include "crash.h"
#include "intercept.h"
#include "rewrites/attachment.h"
#include "rewrites/branches.h"
#include "rewrites/components.h"
#include "rewrites/concurrent.h"
#include "rewrites/defaults.h"
#include "rewrites/hints.h"
#include "rewrites/nests.h"
#include "rewrites/objects.h"
#include "rewrites/text.h"
#include "rewrites/uncounted.h"

#include "flang/Parser/parsing.h"

/// It is called for each statement and construct, and acts on those it knows.
struct Rewrite {
  void (*apply)(const Site &, SemanticsContext &);
  Order order = Order::OuterFirst;
};

const Rewrite beforeNamesAreResolved[] = {
    {attachLoop},
    {dropHints},
    {nameComponents},
};

const Rewrite afterNamesAreResolved[] = {
    {resolveCommonBlocks},
    {listAgain},
    {nameUnusualSections},
    {spellOutConcurrent},
    {countOnce},
    {limitNest},
    {routeBranchesOut, Order::InnerFirst},
    // The code that routes a branch ends a tight nest.
    {limitNest},
    {markLoopWithBranches},
};

const Rewrite afterDirectivesAreResolved[] = {
    {unlistAgain},
};

static SemanticsContext *context;
static bool hasDirectives;

template <typename Tree>
void forEachProcedure(Tree &tree, std::function<void(Block &)> visit) {
  Visit procedures;
  procedures.block = visit;
  if (hasDirectives)
    walk(tree, procedures);
}

inline void applyAll(llvm::ArrayRef<Rewrite> rewrites, Block &procedure) {
  for (Rewrite rewrite : rewrites)
    forEachSite(procedure, nullptr, rewrite.order,
                [&](const Site &site) { rewrite.apply(site, *context); });
}

/// Calls `visit` for each name in an OpenACC construct.
inline void forEachNameInConstructs(ProgramUnit &unit,
                                    std::function<void(Name &)> visit) {
  Visit names;
  names.name = visit;
  forEachProcedure(unit, [&](Block &procedure) {
    forEachSite(procedure, nullptr, Order::OuterFirst, [&](const Site &site) {
      if (as<OpenACCConstruct>(*site) &&
          !site.around([](Acc &) { return true; }))
        walk(*site, names);
    });
  });
}

INTERCEPT("_ZN7Fortran6parser7Parsing5ParseERN4llvm11raw_ostreamE", void, Parse,
          Parsing *parsing, llvm::raw_ostream &log) {
  CharBlock cooked = parsing->cooked().AsCharBlock();
  hasDirectives |=
      mendDirectiveLines({const_cast<char *>(cooked.begin()), cooked.size()});
  stockParse(parsing, log);
}

INTERCEPT("_ZN7Fortran9semantics9Semantics7PerformEv", bool, Check,
          Fortran::semantics::Semantics *semantics) {
  context = &semantics->context();
  currentPosition = []() -> std::string {
    auto range = context->location()
                     ? context->allCookedSources().GetSourcePositionRange(
                           *context->location())
                     : std::nullopt;
    if (!range)
      return {};
    SourcePosition &at = range->first;
    return *at.path + ":" + std::to_string(at.line) + ":" +
           std::to_string(at.column);
  };
  return stockCheck(semantics);
}

INTERCEPT("_ZN7Fortran9semantics15CanonicalizeAccERNS_6parser8MessagesERNS1_"
          "7ProgramE",
          bool, AttachLoops, Messages &messages, Program &program) {
  forEachProcedure(program, [](Block &procedure) {
    applyAll(beforeNamesAreResolved, procedure);
  });
  return !messages.AnyFatalError();
}

INTERCEPT("_ZN7Fortran9semantics15ResolveAccPartsERNS0_16SemanticsContextERKNS_"
          "6parser11ProgramUnitEPNS0_5ScopeE",
          void, ResolveDirectives, SemanticsContext &checked, ProgramUnit &unit,
          Scope *top) {
  noteDeclared(unit);
  forEachProcedure(unit, [](Block &procedure) {
    refuseBranchesIn(procedure, *context);
    applyAll(afterNamesAreResolved, procedure);
  });
  // flang looks up each name in a construct again, from the directive's scope.
  // That loses the names of `block`, `associate` and `select type` inside it.
  std::map<std::pair<const char *, const char *>, Symbol *> meanings;
  forEachNameInConstructs(unit, [&](Name &name) {
    if (name.symbol)
      meanings[{name.source.begin(), name.source.end()}] = name.symbol;
    if (needsNoClause(name))
      name.symbol = nullptr;
  });
  stockResolveDirectives(checked, unit, top);
  forEachProcedure(unit, [](Block &procedure) {
    applyAll(afterDirectivesAreResolved, procedure);
  });
  forEachNameInConstructs(unit, [&](Name &name) {
    if (auto found = meanings.find({name.source.begin(), name.source.end()});
        found != meanings.end())
      name.symbol = found->second;
  });
}

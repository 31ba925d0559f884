// Gives a component that is reduced a name of its own, since flang reduces only
// into variables. The name is spelled as the component is, for messages.
//
//   !$acc loop reduction(+:s%x)        associate (s%x => s%x)
//   do i = 1, n                   =>     !$acc loop reduction(+:s%x)
//     s%x = s%x + a(i)                   ...

#pragma once

#include "../nodes.h"
#include "text.h"

/// The text of `x(i)%a`, from its first name to its last.
inline CharBlock textOf(StructureComponent &component) {
  return {GetFirstName(component.base).source.begin(),
          component.component.source.end()};
}

/// `x%a`, for `x(i)%a`.
inline std::string withoutSubscripts(CharBlock text) {
  std::string result;
  int depth = 0;
  for (char c : withoutBlanks(text.ToString())) {
    depth += c == '(';
    if (depth == 0)
      result += c;
    depth -= c == ')';
  }
  return result;
}

/// The reference to a component that `object` is, or is a subarray of.
inline DataRef *componentOf(AccObject &object) {
  auto *designator = in<Designator>(object.u);
  auto *reference = designator ? in<DataRef>(designator->u) : nullptr;
  if (auto *element = reference ? in<ArrayElement>(reference->u) : nullptr)
    reference = &element->base;
  return reference && in<StructureComponent>(reference->u) ? reference
                                                           : nullptr;
}

/// A walk that enters statements, but no block.
inline Visit ownStatements() {
  Visit visit;
  visit.block = [](Block &) {};
  visit.target = [](Label &) {};
  return visit;
}

/// Whether `construct` gives `name` another meaning in its blocks.
inline bool hides(Item &construct, CharBlock name) {
  if (!as<BlockConstruct>(construct) && !as<AssociateConstruct>(construct) &&
      !as<SelectTypeConstruct>(construct) &&
      !as<SelectRankConstruct>(construct))
    return false;
  int declarations = 0;
  Visit visit = ownStatements();
  visit.name = [&](Name &found) { declarations += found.source == name; };
  visit.dataRef = [&](DataRef &reference) {
    auto *used = in<Name>(reference.u);
    declarations -= used && used->source == name;
  };
  walk(construct, visit);
  return declarations > 0;
}

/// Walks the parts of `item` in which `name` means what it does around it.
inline void walkScopeOf(CharBlock name, Item &item, Visit visit) {
  bool isHidden = hides(item, name);
  visit.block = [&](Block &block) {
    if (!isHidden)
      for (Item &held : block)
        walkScopeOf(name, held, visit);
  };
  walk(item, visit);
}

inline void nameComponent(const Site &site, DataRef &reduced,
                          SemanticsContext &context) {
  Name alias{textOf(*in<StructureComponent>(reduced.u))};
  Nodes make{context, Acc::of(*site)->source};
  Designator selector{std::exchange(reduced, DataRef{Name{alias}})};
  selector.source = alias.source;

  auto isReduced = [&](StructureComponent *component) {
    if (!component)
      return false;
    CharBlock text = textOf(*component);
    if (withoutBlanks(text.ToString()) ==
        withoutBlanks(alias.source.ToString()))
      return true;
    if (withoutSubscripts(text) == withoutSubscripts(alias.source) &&
        text.ToString().find_first_of('(') != std::string::npos) {
      // Different numbers name different elements; anything else may not.
      auto hasVariables = [](CharBlock spelled) {
        auto letters = [](llvm::StringRef part) {
          return llvm::count_if(part, llvm::isAlpha);
        };
        return letters(spelled.ToString()) !=
               letters(withoutSubscripts(spelled));
      };
      if (hasVariables(text) || hasVariables(alias.source))
        context.Say(
            text,
            "'%s' may be the '%s' of a clause; write both in the same way"_err_en_US,
            text, alias.source);
    }
    return false;
  };
  Visit visit = ownStatements();
  visit.dataRef = [&](DataRef &reference) {
    if (isReduced(in<StructureComponent>(reference.u)))
      reference = DataRef{Name{alias}};
  };
  visit.call = [&](FunctionReference &call) {
    auto &callee = std::get<ProcedureDesignator>(call.v.t);
    auto *bound = in<ProcComponentRef>(callee.u);
    if (bound && isReduced(&bound->v.thing))
      callee = ProcedureDesignator{Name{alias}};
  };
  walkScopeOf(GetFirstName(selector).source, *site, visit);
  make.associate(*site, alias, std::move(selector));
}

/// flang also cannot make a component private that an enclosing directive
/// names.
inline bool isNamedAround(const Site &site, DataRef &component) {
  auto spelling = [](DataRef &reference) {
    return withoutSubscripts(textOf(*in<StructureComponent>(reference.u)));
  };
  bool isNamed = false;
  Visit visit;
  visit.objects = [&](AccObjectList &objects) {
    for (AccObject &object : objects.v)
      if (DataRef *other = componentOf(object))
        isNamed |= spelling(*other) == spelling(component);
  };
  site.around([&](Acc &outer) {
    if (outer.kind != Directive::ACCD_data)
      for (AccClause &clause : outer.clauses)
        walk(clause, visit);
    return isNamed;
  });
  return isNamed;
}

/// It takes one component; the walk then meets the directive again.
inline void nameComponents(const Site &site, SemanticsContext &context) {
  auto acc = Acc::of(*site);
  if (!acc)
    return;
  for (AccClause &clause : acc->clauses) {
    auto *reduction = in<AccClause::Reduction>(clause.u);
    auto *copies = in<AccClause::Private>(clause.u);
    if (!reduction && !copies)
      continue;
    for (AccObject &object :
         copies ? copies->v.v : std::get<1>(reduction->v.t).v)
      if (DataRef *component = componentOf(object))
        if (reduction || isNamedAround(site, *component))
          return nameComponent(site, *component, context);
  }
}

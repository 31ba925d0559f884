// Reports clauses.

#pragma once

#include "references.h"

namespace acclower {

template <typename Printable> std::string spell(Printable kind) {
  std::string text;
  llvm::raw_string_ostream(text) << kind;
  return text;
}

// On a combined construct, whether the clause is for its loop.
inline bool isForLoop(const OpenACCClause *clause) {
  return isa<OpenACCCollapseClause, OpenACCGangClause, OpenACCWorkerClause,
             OpenACCVectorClause, OpenACCSeqClause, OpenACCAutoClause,
             OpenACCIndependentClause, OpenACCTileClause, OpenACCPrivateClause,
             OpenACCReductionClause>(clause);
}

// The name under which a clause is reported, whichever alias was written.
inline std::string nameOf(const OpenACCClause *clause) {
  return isa<OpenACCCopyClause>(clause)      ? "copy"
         : isa<OpenACCCopyInClause>(clause)  ? "copyin"
         : isa<OpenACCCopyOutClause>(clause) ? "copyout"
         : isa<OpenACCCreateClause>(clause)  ? "create"
         : isa<OpenACCDeviceTypeClause>(clause)
             ? "device_type"
             : spell(clause->getClauseKind());
}

inline Reading readingOf(const OpenACCClause *clause) {
  if (isa<OpenACCPrivateClause, OpenACCFirstPrivateClause,
          OpenACCReductionClause, OpenACCAttachClause, OpenACCDetachClause,
          OpenACCDevicePtrClause>(clause))
    return Reading::AsObject;
  if (isa<OpenACCPresentClause, OpenACCNoCreateClause, OpenACCUseDeviceClause>(
          clause))
    return Reading::AsSection;
  return Reading::AsDeclared;
}

// A clause's arguments: words, integers and data.
struct Arguments {
  Marker &marker;
  json::Array words{}, values{}, data{};

  void add(const Expr *value) {
    Expr *argument =
        isa<OpenACCAsteriskSizeExpr>(value)
            ? marker.unary(UO_Minus, marker.integer(1), marker.ast.IntTy)
            : const_cast<Expr *>(value);
    values.push_back(marker.operand(argument));
  }

  void addCondition(const Expr *condition) {
    add(marker.truth(const_cast<Expr *>(condition)));
  }

  template <typename Wait> void addQueues(const Wait *wait) {
    if (wait->getLParenLoc().isInvalid())
      return;
    if (wait->hasDevNumExpr()) {
      words.push_back("devnum");
      add(wait->getDevNumExpr());
    }
    for (const Expr *queue : wait->getQueueIdExprs())
      add(queue);
  }

  template <typename Data> void addModifiers(const OpenACCClause *clause) {
    using Kind = OpenACCModifierKind;
    if (auto *found = dyn_cast<Data>(clause))
      for (Kind kind : {Kind::Zero, Kind::Readonly, Kind::AlwaysIn,
                        Kind::AlwaysOut, Kind::Capture, Kind::Always})
        if (isOpenACCModifierBitSet(found->getModifierList(), kind))
          words.push_back(spell(kind));
  }

  json::Value finish(std::string name) {
    return json::Object{{"name", std::move(name)},
                        {"words", std::move(words)},
                        {"values", std::move(values)},
                        {"data", std::move(data)}};
  }
};

inline ArrayRef<Expr *> dataOf(const OpenACCClause *clause) {
  if (auto *self = dyn_cast<OpenACCSelfClause>(clause))
    return self->isVarListClause() ? self->getVarList() : ArrayRef<Expr *>();
  if (auto *link = dyn_cast<OpenACCLinkClause>(clause))
    return link->getVarList();
  if (auto *resident = dyn_cast<OpenACCDeviceResidentClause>(clause))
    return resident->getVarList();
  auto *list = dyn_cast<OpenACCClauseWithVarList>(clause);
  return list ? list->getVarList() : ArrayRef<Expr *>();
}

// Reports `clause`, with those of its data that are `wanted`.
inline json::Value describeClause(
    Marker &marker, const OpenACCClause *clause, Reading reading,
    llvm::function_ref<bool(Expr *)> wanted = [](Expr *) { return true; }) {
  Arguments arguments{marker};
  json::Array &words = arguments.words;
  arguments.addModifiers<OpenACCCopyClause>(clause);
  arguments.addModifiers<OpenACCCopyInClause>(clause);
  arguments.addModifiers<OpenACCCopyOutClause>(clause);
  arguments.addModifiers<OpenACCCreateClause>(clause);
  for (Expr *reference : llvm::make_filter_range(dataOf(clause), wanted))
    arguments.data.push_back(describeReference(marker, reference, reading));

  if (auto *reduction = dyn_cast<OpenACCReductionClause>(clause)) {
    words.push_back(spell(reduction->getReductionOp()));
  } else if (auto *condition = dyn_cast<OpenACCIfClause>(clause)) {
    arguments.addCondition(condition->getConditionExpr());
  } else if (auto *self = dyn_cast<OpenACCSelfClause>(clause)) {
    if (self->isConditionExprClause() && self->hasConditionExpr())
      arguments.addCondition(self->getConditionExpr());
  } else if (auto *fallback = dyn_cast<OpenACCDefaultClause>(clause)) {
    words.push_back(spell(fallback->getDefaultClauseKind()));
  } else if (auto *types = dyn_cast<OpenACCDeviceTypeClause>(clause)) {
    for (const DeviceTypeArgument &type : types->getArchitectures()) {
      IdentifierInfo *name = type.getIdentifierInfo();
      words.push_back(name ? name->getName().lower() : "*");
    }
  } else if (auto *wait = dyn_cast<OpenACCWaitClause>(clause)) {
    arguments.addQueues(wait);
  } else if (auto *gang = dyn_cast<OpenACCGangClause>(clause)) {
    for (unsigned index = 0; index < gang->getNumExprs(); ++index) {
      words.push_back(spell(gang->getExpr(index).first));
      arguments.add(gang->getExpr(index).second);
    }
  } else if (auto *bind = dyn_cast<OpenACCBindClause>(clause)) {
    words.push_back(json::fixUTF8(
        bind->isStringArgument() ? bind->getStringArgument()->getBytes()
                                 : bind->getIdentifierArgument()->getName()));
  } else if (dataOf(clause).empty()) {
    for (const Stmt *value : clause->children())
      arguments.add(cast<Expr>(value));
  }
  return arguments.finish(nameOf(clause));
}

} // namespace acclower

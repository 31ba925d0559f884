// Reports the data that a clause names, or that a construct uses.

#pragma once

#include "nodes.h"

namespace acclower {

inline json::Value describeType(ASTContext &ast, QualType type) {
  json::Object result{{"kind", "opaque"}, {"bytes", 0}, {"alignment", 1}};
  if (type->isIncompleteType())
    return result;
  result["bytes"] = ast.getTypeSizeInChars(type).getQuantity();
  result["alignment"] = ast.getTypeAlignInChars(type).getQuantity();
  json::Array parts;
  if (type->isBooleanType()) {
    result["kind"] = "boolean";
  } else if (type->isIntegerType() && !type->isBitIntType()) {
    result["kind"] = type->isSignedIntegerType() ? "signed" : "unsigned";
  } else if (type->isRealFloatingType()) {
    result["kind"] = "real";
    result["precision"] =
        llvm::APFloat::semanticsPrecision(ast.getFloatTypeSemantics(type));
  } else if (type->isPointerType()) {
    result["kind"] = "pointer";
  } else if (auto *complex = type->getAs<ComplexType>()) {
    result["kind"] = "complex";
    parts.push_back(describeType(ast, complex->getElementType()));
  } else if (auto *atomic = type->getAs<AtomicType>()) {
    return describeType(ast, atomic->getValueType());
  } else if (type->isStructureType()) {
    auto fields = type->getAsRecordDecl()->fields();
    auto isPlain = [&](FieldDecl *field) {
      return field->getType()->isArithmeticType() && !field->isBitField() &&
             !field->hasAttrs() &&
             ast.getTypeAlign(field->getType()) <= ast.getTypeAlign(type);
    };
    if (llvm::all_of(fields, isPlain) && !type->getAsRecordDecl()->hasAttrs())
      for (FieldDecl *field : fields)
        parts.push_back(describeType(ast, field->getType()));
  }
  result["parts"] = std::move(parts);
  return result;
}

// How to take a reference that has no colon.
enum class Reading {
  AsObject,
  // `a[i]` is `a[i:1]`.
  AsSection,
  // So is that, and a parameter that is declared as an array is all of it.
  AsDeclared,
};

// The variable from which `reference` is reached.
inline Expr *rootOf(Expr *reference) {
  reference = reference->IgnoreParenCasts();
  if (auto *section = dyn_cast<ArraySectionExpr>(reference))
    return rootOf(section->getBase());
  if (auto *element = dyn_cast<ArraySubscriptExpr>(reference))
    return rootOf(element->getBase());
  if (auto *member = dyn_cast<MemberExpr>(reference))
    return rootOf(member->getBase());
  return variableOf(reference) ? reference : nullptr;
}

struct Subscript {
  Expr *lower, *length;
};

// Takes the subscripts off `reference`, outermost dimension first.
inline Expr *peelSubscripts(Marker &marker, Expr *reference, Reading reading,
                            SmallVectorImpl<Subscript> &subscripts) {
  for (;;) {
    reference = reference->IgnoreParenImpCasts();
    auto *element = dyn_cast<ArraySubscriptExpr>(reference);
    if (auto *section = dyn_cast<ArraySectionExpr>(reference)) {
      bool isOne = section->getColonLocFirst().isInvalid();
      subscripts.insert(subscripts.begin(),
                        {section->getLowerBound(),
                         isOne ? marker.integer(1) : section->getLength()});
      reference = section->getBase();
    } else if (element &&
               (subscripts.empty() ? reading != Reading::AsObject
                                   : element->getType()->isArrayType())) {
      subscripts.insert(subscripts.begin(),
                        {element->getIdx(), marker.integer(1)});
      reference = element->getBase();
    } else {
      return reference;
    }
  }
}

inline json::Value describeReference(Marker &marker, Expr *reference,
                                     Reading reading) {
  ASTContext &ast = marker.ast;
  SmallVector<Subscript> subscripts;
  Expr *base = peelSubscripts(marker, reference, reading, subscripts);
  Expr *root = rootOf(base);
  bool hasInnerSection = contains(base, llvm::IsaPred<ArraySectionExpr>);
  if (!root || !base->isLValue() || base->refersToBitField() ||
      hasInnerSection) {
    refuse(ast, reference->getExprLoc(),
           "a clause can name only a variable, a member that is no bit-field, "
           "or a subarray of one of those");
    return nullptr;
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  reference->printPretty(stream, nullptr, ast.getPrintingPolicy());

  QualType type = base->getType();
  bool isPointer = type->isPointerType() && !subscripts.empty();
  if (auto *parameter = dyn_cast_or_null<ParmVarDecl>(variableOf(base))) {
    QualType declared = parameter->getOriginalType();
    if (declared->isArrayType() && !declared->isIncompleteType() &&
        (isPointer || reading == Reading::AsDeclared)) {
      type = declared;
      isPointer = true;
    }
  }
  json::Object result{
      {"text", json::fixUTF8(text)},
      {"variable", marker.operand(marker.address(root))},
      {"is_pointer", isPointer},
      {"is_restrict", base->getType().isRestrictQualified()},
      {"is_alias", variableOf(root)->getMostRecentDecl()->hasAttr<AliasAttr>()},
      {"is_subarray", !subscripts.empty()},
  };
  if (isPointer)
    result["pointer_value"] = marker.operand(base);
  if (base != root)
    result["part"] = marker.operand(marker.address(base));
  else if (!base->getType()->isIncompleteType())
    result["alignment"] = ast.getDeclAlign(variableOf(root)).getQuantity();
  if (base != root && root->getType()->isPointerType()) {
    Expr *holder = base;
    while (auto *member = dyn_cast<MemberExpr>(holder))
      holder = member->getBase()->IgnoreParenImpCasts();
    if (holder == root)
      result["holder"] = describeType(ast, root->getType()->getPointeeType());
  }

  json::Array dimensions;
  for (size_t index = 0; index < subscripts.size() || type->isArrayType();
       ++index) {
    json::Object dimension{{"is_pointer", index > 0 && type->isPointerType()}};
    if (index < subscripts.size()) {
      if (Expr *lower = subscripts[index].lower)
        dimension["lower"] = marker.operand(lower);
      if (Expr *length = subscripts[index].length)
        dimension["length"] = marker.operand(length);
    }
    if (type->isArrayType() && !type->isIncompleteType())
      dimension["bytes"] = marker.operand(marker.sizeOf(type));
    type = type->isArrayType() ? ast.getAsArrayType(type)->getElementType()
                               : type->getPointeeType();
    if (type->isVoidType())
      type = ast.CharTy;
    dimension["stride"] = marker.operand(marker.sizeOf(type));
    dimensions.push_back(std::move(dimension));
  }
  if (subscripts.empty() && isa<ArraySubscriptExpr>(base) &&
      !base->HasSideEffects(ast))
    result["as_section"] = describeReference(marker, base, Reading::AsSection);
  result["dimensions"] = std::move(dimensions);
  result["element"] = describeType(ast, type);
  return result;
}

// The first mention in `body` of each variable that lives outside it.
inline SmallVector<Expr *> capturesOf(Stmt *body) {
  llvm::SmallPtrSet<Decl *, 16> seen;
  SmallVector<Expr *> mentions;
  walk(body, [&](Stmt *node) {
    if (auto *declarations = dyn_cast<DeclStmt>(node))
      for (Decl *decl : declarations->decls())
        if (auto *local = dyn_cast<VarDecl>(decl);
            local && local->hasLocalStorage())
          seen.insert(local);
    auto *name = dyn_cast<DeclRefExpr>(node);
    VarDecl *variable = variableOf(name);
    if (variable && name->isNonOdrUse() != NOUR_Unevaluated &&
        seen.insert(variable).second)
      mentions.push_back(name);
    return !isa<OpenACCCacheConstruct>(node);
  });
  return mentions;
}

inline json::Array describeCaptures(Marker &marker, Stmt *body) {
  json::Array captures;
  for (Expr *mention : capturesOf(body)) {
    // A constant whose value is folded is still there to take the address of.
    auto *name = cast<DeclRefExpr>(mention);
    Expr *object = name->isNonOdrUse() ? marker.name(name->getDecl()) : name;
    captures.push_back(describeReference(marker, object, Reading::AsObject));
  }
  return captures;
}

} // namespace acclower

// A reduction on a structure whose members differ in type becomes one on each
// member:
//
//   reduction(+ : s)    reduction(+ : s.count, s.sum)

#pragma once

#include "variables.h"

namespace acclower {

inline bool isMixed(ASTContext &ast, QualType type) {
  if (!type->isStructureType() || type->isIncompleteType())
    return false;
  auto fields = type->getAsRecordDecl()->fields();
  return llvm::any_of(fields, [&](FieldDecl *field) {
    return !field->getType()->isArithmeticType() ||
           !ast.hasSameType(field->getType(), fields.begin()->getType());
  });
}

inline void addMembers(ASTContext &ast, Expr *object,
                       SmallVectorImpl<Expr *> &members) {
  if (!isMixed(ast, object->getType()))
    return members.push_back(object);
  for (FieldDecl *field : object->getType()->getAsRecordDecl()->fields()) {
    MemberExpr *member = MemberExpr::CreateImplicit(
        ast, object, false, field, field->getType(), VK_LValue,
        field->isBitField() ? OK_BitField : OK_Ordinary);
    member->setMemberLoc(object->getExprLoc());
    addMembers(ast, member, members);
  }
}

// Whether `body` does more with `variable` than to name its members.
inline bool usesWhole(ASTContext &ast, Stmt *body, VarDecl *variable) {
  bool found = false;
  walk(body, [&](Stmt *node) {
    auto *member = dyn_cast<MemberExpr>(node);
    if (member && !isMixed(ast, member->getType()) &&
        ownerOf(member) == variable)
      return false;
    found |= variableOf(node) == variable;
    return !found;
  });
  return found;
}

// Those inside go first, since a clause of theirs is a use.
inline void splitComposites(ASTContext &ast, Stmt *function) {
  SmallVector<Stmt *> constructs;
  walk(function, [&](Stmt *node) {
    if (isa<OpenACCConstructStmt>(node))
      constructs.push_back(node);
    return true;
  });
  for (Stmt *node : llvm::reverse(constructs))
    for (const OpenACCClause *&clause :
         cast<OpenACCConstructStmt>(node)->Clauses) {
      auto *reduction = dyn_cast<OpenACCReductionClause>(clause);
      if (!reduction)
        continue;
      SmallVector<Expr *> data;
      for (Expr *object : reduction->getVarList()) {
        VarDecl *variable = variableOf(object);
        if (variable && isMixed(ast, object->getType()) &&
            !usesWhole(ast, *node->child_begin(), variable))
          addMembers(ast, object, data);
        else
          data.push_back(object);
      }
      clause = newReduction(ast, reduction, reduction->getReductionOp(), data);
    }
}

} // namespace acclower

// Reports which products choose a row of an array of variable length. clang
// computes `a[i][j]` as it does `(a + i * m)[j]`, but only the first must stay
// in its row.
//
//   a[i][j]  becomes  a[__acclower_row("", i)][j]

#pragma once

#include "nodes.h"

namespace acclower {

inline void markRows(ASTContext &ast, DeclContext *owner, Stmt *body) {
  // A marker may share an expression with the code.
  llvm::SmallPtrSet<Stmt *, 16> seen;
  walk(body, [&](Stmt *node) {
    auto *row = dyn_cast<ArraySubscriptExpr>(node);
    if (!row || !row->getType()->isVariableArrayType() ||
        !seen.insert(row).second)
      return true;
    Nodes nodes{ast, owner, row->getExprLoc()};
    Expr *index = nodes.call("__acclower_row", "", {nodes.widen(row->getIdx())},
                             ast.LongLongTy);
    row->getIdx() == row->getRHS() ? row->setRHS(index) : row->setLHS(index);
    return true;
  });
}

} // namespace acclower

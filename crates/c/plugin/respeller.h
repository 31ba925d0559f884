// Gets valid directives past clang's checks, by named rewrites of their tokens.
// Tokens keep their positions, and each disguise comes off once the function is
// parsed:
//
//   written       #pragma acc loop seq reduction(+ : s.total)
//                 while (more(&s)) ...
//   clang sees    #pragma acc loop seq private(s.total)
//                 for (;;) while (more(&s)) ...

#pragma once

#include "nodes.h"

#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Scope.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaOpenACC.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace acclower {

// The tokens that follow `#pragma acc`, with macros expanded. Those of a loop
// directive go on to the first token of its statement.
struct DirectiveTokens {
  SmallVector<Token> tokens;

  StringRef word(size_t index) const {
    if (index >= tokens.size() || tokens[index].isAnnotation())
      return "";
    if (IdentifierInfo *name = tokens[index].getIdentifierInfo())
      return name->getName();
    const char *symbol = tok::getPunctuatorSpelling(tokens[index].getKind());
    return symbol ? symbol : "";
  }

  bool isLoop() const { return word(0) == "loop" || word(1) == "loop"; }

  // Where each clause starts, up to the first `device_type`, last to first.
  SmallVector<size_t> clauses(StringRef name) const {
    SmallVector<size_t> found;
    for (size_t index = 1, depth = 0; index + 1 < tokens.size(); ++index) {
      StringRef next = word(index);
      depth += (next == "(") - (next == ")");
      if (depth == 0 && (next == "device_type" || next == "dtype"))
        break;
      if (depth == 0 && next == name)
        found.insert(found.begin(), index);
    }
    return found;
  }
};

class Respeller {
public:
  explicit Respeller(Preprocessor &preprocessor) : preprocessor(preprocessor) {}

  // Is shown each token on its way to the parser.
  void watch(const Token &token, Sema &sema) {
    waiveLoopChecks(sema.OpenACC());
    if (token.is(tok::kw_break))
      waiveBreakCheck(sema.getCurScope());
    if (token.isNot(tok::annot_pragma_openacc) || isReading)
      return;
    DirectiveTokens directive = read();
    for (auto rewrite : {&Respeller::reductionAsPrivate, &Respeller::loopAsFor})
      (this->*rewrite)(directive);
    auto tokens = std::make_unique<Token[]>(directive.tokens.size());
    llvm::copy(directive.tokens, tokens.get());
    preprocessor.EnterTokenStream(std::move(tokens), directive.tokens.size(),
                                  /*DisableMacroExpansion=*/true,
                                  /*IsReinject=*/false);
  }

  // Gives the constructs in `body` back what was written.
  void undo(ASTContext &ast, Stmt *body) const {
    walk(body, [&](Stmt *node) {
      if (auto *construct = dyn_cast<OpenACCConstructStmt>(node)) {
        for (const OpenACCClause *&clause : construct->Clauses)
          restoreReduction(ast, clause);
        if (isa<OpenACCLoopConstruct, OpenACCCombinedConstruct>(node))
          restoreLoop(*node->child_begin());
      }
      return true;
    });
  }

private:
  using Operator = OpenACCReductionOperator;

  Preprocessor &preprocessor;
  bool isReading = false;
  llvm::DenseMap<SourceLocation, Operator> reductions;
  llvm::DenseSet<SourceLocation> addedLoops;

  DirectiveTokens read() {
    llvm::SaveAndRestore reading(isReading, true);
    DirectiveTokens directive;
    auto next = [&]() -> Token & {
      preprocessor.Lex(directive.tokens.emplace_back());
      return directive.tokens.back();
    };
    while (!next().isOneOf(tok::annot_pragma_openacc_end, tok::eof)) {
    }
    if (directive.isLoop())
      next();
    return directive;
  }

  // clang reduces no complex number, member or array of arrays, but lets each
  // of those be private.
  void reductionAsPrivate(DirectiveTokens &directive) {
    StringRef kind = directive.word(0);
    if (!directive.isLoop() && kind != "parallel" && kind != "serial")
      return;
    for (size_t at : directive.clauses("reduction")) {
      Operator op = llvm::StringSwitch<Operator>(directive.word(at + 2))
                        .Case("+", Operator::Addition)
                        .Case("*", Operator::Multiplication)
                        .Case("max", Operator::Max)
                        .Case("min", Operator::Min)
                        .Case("&", Operator::BitwiseAnd)
                        .Case("|", Operator::BitwiseOr)
                        .Case("^", Operator::BitwiseXOr)
                        .Case("&&", Operator::And)
                        .Case("||", Operator::Or)
                        .Default(Operator::Invalid);
      if (op == Operator::Invalid || directive.word(at + 1) != "(" ||
          directive.word(at + 3) != ":")
        continue;
      Token *name = &directive.tokens[at];
      reductions[name->getLocation()] = op;
      name->setIdentifierInfo(preprocessor.getIdentifierInfo("private"));
      directive.tokens.erase(name + 2, name + 4);
    }
  }

  void restoreReduction(ASTContext &ast, const OpenACCClause *&clause) const {
    auto found = reductions.find(clause->getBeginLoc());
    auto *list = dyn_cast<OpenACCPrivateClause>(clause);
    if (!list || found == reductions.end())
      return;
    SmallVector<OpenACCReductionRecipeWithStorage> recipes(
        list->getVarList().size(), OpenACCReductionRecipeWithStorage::Empty());
    clause = OpenACCReductionClause::Create(
        ast, list->getBeginLoc(), list->getLParenLoc(), found->second,
        list->getVarList(), recipes, list->getEndLoc());
  }

  // clang wants `for` straight after the directive, and so no `while`, `do`,
  // label or `#pragma unroll`.
  void loopAsFor(DirectiveTokens &directive) {
    Token first = directive.tokens.back();
    if (!directive.isLoop() ||
        !first.isOneOf(tok::kw_while, tok::kw_do, tok::identifier,
                       tok::annot_pragma_loop_hint))
      return;
    addedLoops.insert(first.getLocation());
    for (tok::TokenKind kind :
         {tok::kw_for, tok::l_paren, tok::semi, tok::semi, tok::r_paren}) {
      Token added;
      added.startToken();
      added.setKind(kind);
      added.setLocation(first.getLocation());
      directive.tokens.insert(directive.tokens.end() - 1, added);
    }
  }

  void restoreLoop(Stmt *&statement) const {
    auto *loop = dyn_cast_or_null<ForStmt>(statement);
    if (loop && addedLoops.contains(loop->getForLoc()))
      statement = loop->getBody();
  }

  // Any loop can run in order, and one that cannot be joined stays in the body.
  static void waiveLoopChecks(SemaOpenACC &checks) {
    checks.LoopWithoutSeqInfo = {};
    checks.CollapseInfo = {};
    checks.TileInfo = {};
  }

  // clang takes any loop directly under a compute construct for a parallel one.
  // `Jumps` finds the `break` that does leave a construct.
  static void waiveBreakCheck(Scope *scope) {
    for (; scope; scope = scope->getParent())
      scope->Flags &= ~Scope::OpenACCComputeConstructScope;
  }
};

} // namespace acclower

// Mends directive lines that flang's parser refuses. The text has been
// preprocessed and joined. Each character has a position of its own, so the
// edits only put blanks in place of some.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"

inline std::string withoutBlanks(llvm::StringRef text) {
  std::string result;
  llvm::copy_if(text, std::back_inserter(result),
                [](char c) { return c != ' '; });
  return result;
}

/// Returns whether there is any directive.
inline bool mendDirectiveLines(llvm::MutableArrayRef<char> text) {
  constexpr llvm::StringRef sentinel = "!$acc";
  bool hasDirectives = false;
  for (llvm::StringRef line :
       llvm::split(llvm::StringRef(text.data(), text.size()), '\n')) {
    if (!line.ltrim(' ').starts_with(sentinel))
      continue;
    hasDirectives = true;
    auto editable = text.slice(line.data() - text.data(), line.size());

    // In fixed form a zero in column 6 starts a directive, as a blank does.
    if (line.starts_with("!$acc0"))
      editable[sentinel.size()] = ' ';

    // A loop's end directive is optional. It is not parsed after a loop that
    // ends at a label, or that follows a hint.
    std::string words = withoutBlanks(line).substr(sentinel.size());
    if (editable.data() != text.data() &&
        llvm::is_contained(
            {"endloop", "endparallelloop", "endserialloop", "endkernelsloop"},
            words))
      std::fill(editable.begin() - 1, editable.end(), ' ');
  }
  return hasDirectives;
}

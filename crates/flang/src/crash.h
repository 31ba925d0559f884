// Says where in the source flang was when it crashed.

#pragma once

#include <functional>
#include <string>

/// Gives `FILE:LINE:COLUMN` of what is being compiled, or nothing. Each phase
/// of the front end sets it.
inline std::function<std::string()> currentPosition;

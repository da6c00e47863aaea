// What a Python programmer calls the thing that made a CUDA call.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kerntime {

// "item" for the function at::_ops::item::call, through which PyTorch runs that operator. Empty for any other.
std::string_view torch_operator(std::string_view function);

// ".item()", "boolean mask" or "aten::mm". `operators` are innermost first, and `line` is the user's, or empty.
std::string name_of_operator(std::span<const std::string_view> operators, std::string_view line);

// Where no operator is known: ".get()" or "float(array)", if the line has such a call. Else empty.
std::string name_of_transfer(std::string_view line);

// "time.perf_counter", if the line shows which clock it reads.
std::string name_of_clock(std::string_view line);

// Whether a name from above stands for a copy of a whole array, and not for the use of a value.
bool names_a_copy(std::string_view name);

}  // namespace kerntime

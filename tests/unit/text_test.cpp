#include <gtest/gtest.h>

#include "base/names.hpp"
#include "base/words.hpp"

namespace kerntime::test {
namespace {

using namespace std::chrono_literals;

TEST(Names, OnlyMangledNamesAreDemangled) {
  EXPECT_EQ(demangle("_Z5scalePfi"), "scale(float*, int)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Znonsense"), "_Znonsense");
}

TEST(Names, ASignatureIsTakenApart) {
  constexpr std::string_view kName = "void ns::f<int>(int*) const";
  EXPECT_EQ(qualified_name(kName), "ns::f<int>");
  EXPECT_EQ(bare_name(kName), "ns::f");
  EXPECT_EQ(base_name(kName), "f");
  EXPECT_EQ(qualified_name("f(int) [clone .cold]"), "f");
}

TEST(Names, OperatorsAndLambdasKeepTheirNames) {
  EXPECT_EQ(base_name("main::{lambda(int)#1}::operator()(int) const"), "operator()");
  EXPECT_EQ(base_name("Log::operator<<(int)"), "operator<<");
  EXPECT_EQ(qualified_name("Pointer<unsigned int>::operator->()"), "Pointer<unsigned int>::operator->");
}

TEST(Names, ShortNamesDropInternalsAndLongArguments) {
  EXPECT_EQ(short_name("(anonymous namespace)::scale(float*)"), "scale");
  EXPECT_EQ(short_name("void thrust::THRUST_200800_NS::detail::fill<int>(int*)"), "thrust::fill<int>");
  EXPECT_EQ(short_name("void f<" + std::string(80, 'T') + ">(int)"), "f<…>");
  EXPECT_EQ(short_name("__main__::iterate[abi:v1][abi:cw51cXTL](Array<double, 1>, double)"), "iterate");
  EXPECT_EQ(short_name(""), "");
}

TEST(Names, ParametersSplitOnlyOutsideBrackets) {
  using Types = std::vector<std::string_view>;
  EXPECT_EQ(parameter_types("f(Pair<int, int>*, void (*)(int, int))"),
            (Types{"Pair<int, int>*", "void (*)(int, int)"}));
  EXPECT_EQ(parameter_types("f()"), Types{});
  EXPECT_EQ(parameter_types("(anonymous namespace)::f"), Types{});
}

TEST(Names, AnElementSizeIsKnownOnlyIfAllPointersAgree) {
  EXPECT_EQ(element_size("f(float const*, unsigned int*, double)"), 4U);
  EXPECT_EQ(element_size("void f<double>(double*, unsigned long long*)"), 8U);
  for (const char* name : {"f(float*, double*)", "f(float*, Particle*)", "f(float**)", "f(int)", "f"}) {
    EXPECT_EQ(element_size(name), std::nullopt) << name;
  }
}

TEST(Names, AFileNameHasNoFolder) {
  EXPECT_EQ(file_name("/a/b.cu"), "b.cu");
  EXPECT_EQ(file_name("b.cu"), "b.cu");
}

TEST(Words, ATimeTakesTheUnitThatItRoundsTo) {
  EXPECT_EQ(in_words(999ns), "999 ns");
  EXPECT_EQ(in_words(4300ns), "4.3 µs");
  EXPECT_EQ(in_words(99'960ns), "100 µs");
  EXPECT_EQ(in_words(999'600ns), "1.0 ms");
  EXPECT_EQ(in_words(-2ms), "-2.0 ms");
  EXPECT_EQ(in_words(4000s), "4000 s");
}

TEST(Words, DimensionsDropOnlyTrailingOnes) {
  EXPECT_EQ(in_words(Dimensions{1, 1, 1}), "1");
  EXPECT_EQ(in_words(Dimensions{400, 2, 1}), "400×2");
  EXPECT_EQ(in_words(Dimensions{4, 1, 2}), "4×1×2");
}

TEST(Words, CountsHaveCommasAndPlurals) {
  EXPECT_EQ(with_commas(1'002'003), "1,002,003");
  EXPECT_EQ(counted(1, "kernel"), "1 kernel");
  EXPECT_EQ(counted(6000, "launch"), "6,000 launches");
  EXPECT_EQ(counted(0, "copy"), "0 copies");
}

TEST(Words, AShareIsAtMostAll) {
  EXPECT_EQ(percent(1ms, 4ms), "25%");
  EXPECT_EQ(percent(5ms, 4ms), "100%");
  EXPECT_EQ(percent(1ms, 0ms), "0%");
}

TEST(Words, OrdinalsCountFromZero) {
  EXPECT_EQ(ordinal(0), "first");
  EXPECT_EQ(ordinal(11), "12th");
  EXPECT_EQ(ordinal(21), "22nd");
}

TEST(Words, AFunctionsNameIsNotCapitalized) {
  EXPECT_EQ(capitalized("the graph"), "The graph");
  EXPECT_EQ(capitalized("add_one"), "add_one");
}

}  // namespace
}  // namespace kerntime::test

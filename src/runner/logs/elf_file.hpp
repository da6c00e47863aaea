// Function names, lines and inlined frames for addresses in one executable or shared library.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "runner/processor.hpp"

namespace kerntime {

struct Symbolized {
  std::string function, file;
  std::uint32_t line = 0;

  bool operator==(const Symbolized&) const = default;
};

// Where a call or a jump leads.
struct Callee {
  std::string function;
  std::uint64_t start = 0;  // 0 if the loader finds it
  std::uint64_t after = 0;  // the address after the call or jump
  std::string symbol;       // by which the loader finds it
};

class ElfFile {
 public:
  // A file that cannot be read is not an error: its addresses have no names.
  explicit ElfFile(const std::string& path);

  // In hexadecimal; empty if there is none.
  [[nodiscard]] std::string build_id() const;

  // Whether the dynamic loader must find this library for the file to start.
  [[nodiscard]] bool needs(std::string_view library) const;

  // The frames of the call that returns to `address`, innermost first. There is always one.
  std::vector<Symbolized> frames_at(std::uint64_t address, bool with_lines);

  // The named functions that the few instructions from `address` on call directly, in order.
  std::vector<std::string> calls_after(std::uint64_t address);

  // The function that the call which returns to `address` names. Nothing for a call through a pointer.
  std::optional<Callee> called_before(std::uint64_t address);

  // The jumps by which the function that starts at this address leaves for others.
  std::vector<Callee> jumps_from(std::uint64_t function);

  // All that the function which starts at this address calls or jumps to.
  std::vector<Callee> callees_of(std::uint64_t function);
  bool reads_cycle_counter(std::uint64_t function);

  // 0 if the file has no such function.
  std::uint64_t start_of(std::string_view symbol);
  std::uint64_t start_of_caller(std::uint64_t return_address);

 private:
  struct Symbol {
    Dwarf_Addr start, end;
    const char* name;
  };
  struct Scope {
    Dwarf_Addr start, end;
    Dwarf_Die die;
  };

  const Symbol* symbol_at(Dwarf_Addr address);
  std::string function_at(Dwarf_Addr address);
  void add_lines(Dwarf_Addr address, std::vector<Symbolized>& frames);
  const std::vector<Scope>& functions_of(Dwarf_Die& unit);
  [[nodiscard]] std::span<const unsigned char> code_at(std::uint64_t address, std::uint64_t most_bytes) const;
  void read_imports();
  std::optional<Callee> callee_of(const Branch& branch);
  std::vector<Callee> branches_from(std::uint64_t address, std::uint64_t most_bytes, Branch::Kind kind);

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;

  // Built on first use. libdw's own look-ups are linear, and need an index that clang does not write.
  std::vector<Symbol> symbols_;
  std::unordered_map<std::string_view, Dwarf_Addr> starts_;  // by symbol
  std::vector<Scope> units_;
  std::map<Dwarf_Off, std::vector<Scope>> functions_;
  std::unordered_map<std::uint64_t, const char*> imports_;  // by their slots
  bool symbols_read_ = false, units_read_ = false, imports_read_ = false;
};

}  // namespace kerntime

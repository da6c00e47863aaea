#include "gpu/binaries.hpp"

#include <ar.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <lz4.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "measure/elf_image.hpp"

namespace kerntime::gpu {
namespace {

using measure::Attribute;
using measure::ElfImage;
using measure::part;
using measure::record_at;

constexpr std::uint32_t kFatMagic = 0xBA55ED50;

[[noreturn]] void damaged(std::string_view what) { throw Error(fmt::format("it is truncated or damaged: {}", what)); }

int as_size(std::uint64_t value) { return static_cast<int>(std::min<std::uint64_t>(value, 1 << 30)); }

// Separate compilation gives a static kernel the prefix __nv_static_N_, then N characters and one more.
std::string signature_of(std::string_view name) {
  constexpr std::string_view kStatic = "__nv_static_";
  if (name.starts_with(kStatic)) {
    const std::size_t length = std::strtoul(std::string(name.substr(kStatic.size(), 6)).c_str(), nullptr, 10);
    const std::string_view rest = part(name, name.find('_', kStatic.size()) + length + 2);
    if (!rest.empty()) name = rest;
  }
  return demangle(std::string(name));
}

bool is_for_one_capability(const ElfImage& elf) {
  const auto compatibility = std::ranges::find(elf.sections, ".nv.compat", &ElfImage::Section::name);
  return compatibility != elf.sections.end() && compatibility->bytes.starts_with("\x02\x09\x01");
}

void add_cubin(const ElfImage& elf, Binary& binary, bool is_specific) {
  constexpr unsigned char kIsKernel = 0x10, kFirstNewLayout = 8;
  constexpr std::uint32_t kUnbounded = ~0U;  // the stack of a kernel that recurses
  const int architecture =
      static_cast<int>((elf.header.e_flags >> (elf.header.e_ident[EI_ABIVERSION] >= kFirstNewLayout ? 8 : 0)) & 255);
  const bool linked = elf.header.e_type != ET_REL;
  binary.unlinked |= !linked;

  const std::vector<ElfImage::Symbol> symbols = elf.symbols();
  std::map<std::string_view, CompiledKernel> kernels;
  for (const auto& [name, entry] : symbols) {
    if ((entry.st_other & kIsKernel) != 0 && ELF64_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF) {
      kernels[name] = {.signature = signature_of(name), .architecture = architecture, .is_specific = is_specific};
    }
  }
  const auto kernel_named = [&](std::string_view name, std::string_view prefix = "") {
    const auto found = name.starts_with(prefix) ? kernels.find(name.substr(prefix.size())) : kernels.end();
    return found != kernels.end() ? &found->second : nullptr;
  };
  for (const ElfImage::Section& section : elf.sections) {
    // From sm_90 on, linking puts the bytes that the driver reserves at the start of the section.
    if (CompiledKernel* kernel = kernel_named(section.name, ".nv.shared.")) {
      kernel->needs.shared_bytes =
          std::max(as_size(section.header.sh_size) - (linked && architecture >= 90 ? 1024 : 0), 0);
    }
    if (!section.name.starts_with(".nv.info")) continue;
    CompiledKernel* own = kernel_named(section.name, ".nv.info.");
    for (const Attribute& attribute : measure::attributes_in(section.bytes)) {
      if (own != nullptr && (attribute.kind == Attribute::kMostThreads || attribute.kind == Attribute::kExactThreads)) {
        own->needs.largest_block = std::clamp(
            as_size(std::uint64_t{attribute.word(0)} * attribute.word(1) * attribute.word(2)), 1, kMostThreadsInBlock);
      }
      CompiledKernel* kernel =
          attribute.word(0) < symbols.size() ? kernel_named(symbols[attribute.word(0)].name) : nullptr;
      if (kernel == nullptr) continue;
      kernel->recurses |= attribute.kind == Attribute::kStack && attribute.word(1) == kUnbounded;
      if (attribute.word(1) == kUnbounded) continue;
      if (attribute.kind == Attribute::kRegisters) kernel->needs.registers = as_size(attribute.word(1));
      if (attribute.kind == Attribute::kFrame || attribute.kind == Attribute::kStack) {
        kernel->local_bytes = std::max(kernel->local_bytes, as_size(attribute.word(1)));
      }
    }
  }
  for (auto& [name, kernel] : kernels) binary.kernels.push_back(std::move(kernel));
}

struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t bytes;
};

struct FatEntry {
  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t bytes;
  std::uint32_t compressed_bytes, options;
  std::uint16_t minor, major;
  std::uint32_t architecture, name, name_bytes;
  std::uint64_t flags, unused, whole_bytes;
};

std::string unpacked(const FatEntry& entry, std::string_view stored) {
  constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000;
  if ((entry.flags & (kLz4 | kZstd)) == 0) return std::string(stored);
  if (entry.compressed_bytes > stored.size() || entry.whole_bytes > 1 << 30)
    damaged("a compressed cubin has impossible sizes");
  if (entry.whole_bytes > limits::kExpansionAbove && entry.whole_bytes / limits::kExpansion > entry.compressed_bytes)
    throw Error("a cubin in it would grow more than 250-fold when unpacked");
  std::string whole(entry.whole_bytes, '\0');
  const std::size_t bytes =
      (entry.flags & kZstd) != 0
          ? ZSTD_decompress(whole.data(), whole.size(), stored.data(), entry.compressed_bytes)
          : static_cast<std::size_t>(LZ4_decompress_safe(stored.data(), whole.data(), as_size(entry.compressed_bytes),
                                                         as_size(whole.size())));
  if (bytes != whole.size()) damaged("a cubin does not decompress");
  return whole;
}

// The entries of one source file.
class FatBinary {
 public:
  explicit FatBinary(Binary& binary) : binary_(binary), first_(binary.kernels.size()) {}

  void add(std::string_view entries) {
    while (!entries.empty()) {
      const auto entry = record_at<FatEntry>(entries, 0);
      const std::string_view stored = part(entries, entry.header_bytes, entry.bytes);
      if (entry.header_bytes < sizeof entry || stored.size() != entry.bytes)
        damaged("a fat binary's entry is not whole");
      if (entry.kind == kConcatenated) {
        add_concatenated(entries.substr(sizeof entry, entry.header_bytes - sizeof entry), unpacked(entry, stored));
      } else {
        add_entry(entry, entry.kind == kCubin ? unpacked(entry, stored) : "");
      }
      entries = part(entries, entry.header_bytes + entry.bytes);
    }
    for (std::size_t i = first_; i < binary_.kernels.size(); ++i) binary_.kernels[i].ptx = ptx_;
    binary_.portable_only += !has_cubin_ && !ptx_.empty() ? 1 : 0;
  }

 private:
  static constexpr std::uint16_t kPtx = 1, kCubin = 2, kLto = 8, kConcatenated = 0x100, kVersion = 0x101;
  static constexpr std::uint64_t kSpecific = 0x100000, kFamily = 0x200000;
  static constexpr std::size_t kMostTargets = 256;

  void add_entry(const FatEntry& entry, std::string_view image) {
    using Reach = PtxTarget::Reach;
    const bool is_specific = (entry.flags & kSpecific) != 0;
    if (entry.kind == kPtx || entry.kind == kLto) {
      if (ptx_.size() == kMostTargets) damaged("a fat binary has too many entries");
      const Reach reach = (entry.flags & kFamily) != 0 ? Reach::family : Reach::later_cards;
      ptx_.push_back({as_size(entry.architecture), is_specific ? Reach::one_capability : reach});
      binary_.portable.insert(ptx_.back().architecture);
    }
    if (entry.kind != kCubin) return;
    const ElfImage elf(image);
    if (!elf.whole) damaged("a cubin is not whole");
    add_cubin(elf, binary_, is_specific);
    has_cubin_ = true;
  }

  // nvcc --concat packs several images as one. Their count and headers come first, each header with its image's offset
  // in place of its own length, and with options of some length after it.
  void add_concatenated(std::string_view headers, std::string_view images) {
    constexpr std::size_t kAlignment = 8;
    auto left = record_at<std::uint32_t>(headers, 0);
    for (std::size_t at = kAlignment, used = 0; left != 0; at += kAlignment) {
      if (at + sizeof(FatEntry) > headers.size()) damaged("a concatenated entry is not whole");
      const auto entry = record_at<FatEntry>(headers, at);
      const std::string_view image = part(images, entry.header_bytes, entry.bytes);
      if (entry.version != kVersion || entry.header_bytes < used || image.empty() || image.size() != entry.bytes)
        continue;
      add_entry(entry, image);
      used = entry.header_bytes + image.size();
      --left;
    }
  }

  Binary& binary_;
  std::size_t first_;
  std::vector<PtxTarget> ptx_;
  bool has_cubin_ = false;
};

// A section holds one fat binary for each source file, with zeros between them.
void add_fat_binaries(std::string_view bytes, Binary& binary) {
  while (!(bytes = part(bytes, bytes.find_first_not_of('\0'))).empty()) {
    const auto header = record_at<FatHeader>(bytes, 0);
    const std::string_view entries = part(bytes, header.header_bytes, header.bytes);
    if (header.magic != kFatMagic || header.header_bytes < sizeof header || entries.size() != header.bytes)
      damaged("a fat binary is not whole");
    bytes = part(bytes, header.header_bytes + header.bytes);
    FatBinary(binary).add(entries);
  }
}

// Some libraries keep fat binaries among their data, and load them by hand. Whatever only looks like one is passed
// over.
void add_loose_fat_binaries(std::string_view bytes, Binary& binary) {
  constexpr std::string_view kStart("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
  for (std::size_t at = bytes.find(kStart); at != std::string_view::npos; at = bytes.find(kStart, at + 1)) {
    try {
      add_fat_binaries(part(bytes, at, sizeof(FatHeader) + record_at<FatHeader>(bytes, at).bytes), binary);
    } catch (const Error&) {
    }
  }
}

void add_elf(std::string_view bytes, Binary& binary) {
  const ElfImage elf(bytes);
  if (elf.header.e_ident[EI_CLASS] == ELFCLASS32) throw Error("it is 32-bit code");
  const std::size_t segments = std::size_t{elf.header.e_phnum} * elf.header.e_phentsize;
  if (!elf.whole || part(bytes, elf.header.e_phoff).size() < segments) damaged("its sections are not all there");
  if (elf.header.e_machine == EM_CUDA) return add_cubin(elf, binary, is_for_one_capability(elf));

  // Once it is linked, the relocatable code is only kept for later links.
  const auto has_linked = std::ranges::count(elf.sections, ".nv_fatbin", &ElfImage::Section::name) != 0;
  for (const ElfImage::Section& section : elf.sections) {
    if (section.name == (has_linked ? ".nv_fatbin" : "__nv_relfatbin")) add_fat_binaries(section.bytes, binary);
    if (is_any_of(section.name, {".rodata", ".data", ".lrodata", ".ldata"}))
      add_loose_fat_binaries(section.bytes, binary);
  }
}

void add_archive(std::string_view bytes, Binary& binary) {
  for (bytes.remove_prefix(SARMAG); !bytes.empty();) {
    const auto header = record_at<ar_hdr>(bytes, 0);
    const std::uint64_t size = std::strtoull(std::string(header.ar_size, sizeof header.ar_size).c_str(), nullptr, 10);
    const std::string_view member = part(bytes, sizeof header, size);
    if (header.ar_fmag[0] != '`' || member.size() != size) damaged("a member is not whole");
    if (member.starts_with(ELFMAG)) add_elf(member, binary);
    bytes = part(bytes, sizeof header + size + size % 2);
  }
}

Binary binary_in(std::string_view bytes) {
  Binary binary;
  if (bytes.starts_with(ELFMAG)) {
    add_elf(bytes, binary);
  } else if (bytes.starts_with(ARMAG)) {
    add_archive(bytes, binary);
  } else if (record_at<std::uint32_t>(bytes, 0) == kFatMagic) {
    add_fat_binaries(bytes, binary);
  } else if (contains(bytes.substr(0, 4096), ".version ") && contains(bytes.substr(0, 4096), ".target sm_")) {
    binary.is_ptx = true;
    binary.portable.insert(
        as_size(std::strtoul(std::string(part(bytes, bytes.find(".target sm_") + 11, 4)).c_str(), nullptr, 10)));
  } else {
    throw Error(
        "it is no executable, library, object, fat binary or cubin. If it is source code, compile it with nvcc");
  }
  const auto identity = [](const CompiledKernel& of) {
    return std::tie(of.signature, of.architecture, of.needs.registers, of.needs.shared_bytes, of.local_bytes);
  };
  std::vector<CompiledKernel>& kernels = binary.kernels;  // a template may be in several source files
  std::ranges::stable_sort(kernels, {}, &CompiledKernel::is_specific);
  std::ranges::stable_sort(kernels, {}, identity);
  kernels.erase(std::unique(kernels.begin(), kernels.end(),
                            [&](const auto& a, const auto& b) { return identity(a) == identity(b); }),
                kernels.end());
  return binary;
}

}  // namespace

Binary read_binary(const std::filesystem::path& path) {
  try {
    std::error_code error;
    const std::size_t size = file_size(path, error);
    if (error || size == 0) throw Error(error ? error.message() : "it is empty");
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* mapped = file >= 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    const int cause = errno;
    close(file);
    if (mapped == MAP_FAILED) throw Error(std::strerror(cause));
    const std::shared_ptr<void> mapping(mapped, [size](void* start) { munmap(start, size); });
    return binary_in({static_cast<const char*>(mapped), size});
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace kerntime::gpu

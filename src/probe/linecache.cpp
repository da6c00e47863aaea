#include "probe/linecache.hpp"

#include "probe/python.hpp"

namespace kerntime::probe::python {
namespace {

using Object = const void*;

// All of these only read, and give borrowed references.
struct Readers {
  Object (*attached_thread)();
  Object (*own_thread)();
  Object (*modules)();
  Object (*names_of_module)(Object);
  int (*next_in_dict)(Object, std::ptrdiff_t*, Object*, Object*);
  Object (*item_of_tuple)(Object, std::ptrdiff_t);
  Object (*item_of_list)(Object, std::ptrdiff_t);
  Object module_type, dict_type, tuple_type, list_type, text_type;
  bool complete;
};
constinit Readers readers{};

Object value_of(Object dict, std::string_view name) {
  Object key = nullptr;
  Object value = nullptr;
  Path text;
  for (std::ptrdiff_t at = 0;
       type_of(dict) == readers.dict_type && readers.next_in_dict(dict, &at, &key, &value) != 0;) {
    if (type_of(key) == readers.text_type && as_utf8(key, text) == name) return value;
  }
  return nullptr;
}

}  // namespace

void find_linecache_readers() {
  readers.complete = (find(readers.attached_thread, "PyThreadState_GetUnchecked") ||
                      find(readers.attached_thread, "_PyThreadState_UncheckedGet")) &&
                     find(readers.own_thread, "PyGILState_GetThisThreadState") &&
                     find(readers.modules, "PyImport_GetModuleDict") &&
                     find(readers.names_of_module, "PyModule_GetDict") && find(readers.next_in_dict, "PyDict_Next") &&
                     find(readers.item_of_tuple, "PyTuple_GetItem") && find(readers.item_of_list, "PyList_GetItem") &&
                     find(readers.module_type, "PyModule_Type") && find(readers.dict_type, "PyDict_Type") &&
                     find(readers.tuple_type, "PyTuple_Type") && find(readers.list_type, "PyList_Type") &&
                     find(readers.text_type, "PyUnicode_Type");
}

Linecache::Linecache() {
  // PyGILState_Check says yes to every thread once there is a second interpreter.
  if (!readers.complete || !Frame::innermost() || readers.attached_thread() != readers.own_thread()) return;
  const Object module = value_of(readers.modules(), "linecache");
  const Object cache =
      type_of(module) == readers.module_type ? value_of(readers.names_of_module(module), "cache") : nullptr;
  is_readable_ = true;
  if (type_of(cache) == readers.dict_type) cache_ = cache;
}

bool Linecache::next() {
  constexpr std::ptrdiff_t kFields = 4, kLines = 2;  // size, date, lines and path. A lazy entry has only a loader
  for (Object entry = nullptr; cache_ != nullptr && readers.next_in_dict(cache_, &position_, &file_, &entry) != 0;) {
    if (type_of(file_) != readers.text_type || type_of(entry) != readers.tuple_type || size_of(entry) != kFields)
      continue;
    lines_ = readers.item_of_tuple(entry, kLines);
    if (type_of(lines_) == readers.list_type) return true;
  }
  return false;
}

const void* Linecache::line(std::ptrdiff_t index) const {
  const Object text = index < size_of(lines_) ? readers.item_of_list(lines_, index) : nullptr;
  return type_of(text) == readers.text_type ? text : nullptr;
}

}  // namespace kerntime::probe::python

#include "probe/extended/system_memory.hpp"

#include <aio.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>
#include <csignal>
#include <span>

#include "probe/guard.hpp"
#include "probe/process.hpp"

namespace kerntime::probe {
namespace {

using guard::OpenForSystem;

// What is to be done while the memory is open.
class Rest {
 public:
  template <class Function>
  Rest(const Function& function)
      : function_(&function), run_([](const void* it) { return (*static_cast<const Function*>(it))(); }) {}
  long operator()() const { return run_(function_); }

 private:
  const void* function_;
  long (*run_)(const void*);
};

long with_pointer(const void* pointer, Rest rest) {
  const OpenForSystem open(pointer);
  return rest();
}

long with_buffer(const LibcCall& call, const void* buffer, std::size_t bytes, bool fills, Rest rest) {
  const OpenForSystem open(buffer, bytes, fills, call.caller);
  return rest();
}

// Only a part that is guarded takes any of the stack.
long with_parts(const LibcCall& call, const iovec* parts, std::size_t count, char letter, Rest rest) {
  if (parts == nullptr || count > IOV_MAX) return rest();
  for (; count != 0; ++parts, --count) {
    if (!guard::may_guard(parts->iov_base, parts->iov_len)) continue;
    const auto others = [&] { return with_parts(call, parts + 1, count - 1, letter, rest); };
    return letter == 'P' ? with_pointer(parts->iov_base, others)
                         : with_buffer(call, parts->iov_base, parts->iov_len, letter == 'W', others);
  }
  return rest();
}

long with_vector(const LibcCall& call, const iovec* parts, std::size_t count, char letter, Rest rest) {
  return with_pointer(parts, [&] { return with_parts(call, parts, count, letter, rest); });
}

long with_arguments(LibcCall& call, const char* letters, std::size_t index, LibcHandler handler) {
  while (letters[index] == '-') ++index;
  const char letter = letters[index];
  if (letter == '\0') return handler(call);
  const auto rest = [&] { return with_arguments(call, letters, index + 1, handler); };
  const void* pointer = call.pointer<void>(index);
  switch (letter) {
    case 'r':
    case 'w': return with_buffer(call, pointer, call.size(index + 1), letter == 'w', rest);
    case 'p': return with_pointer(pointer, rest);
    case 'k': guard::stop_guarding(pointer); return rest();
    default:
      return with_vector(call, call.pointer<iovec>(index), static_cast<unsigned>(call.integer(index + 1)), letter,
                         rest);
  }
}

long with_each_message(const LibcCall& call, const mmsghdr* messages, std::size_t count, bool fills) {
  if (count == 0) return call.proceed();
  const msghdr& message = messages->msg_hdr;
  const OpenForSystem name(message.msg_name);
  const OpenForSystem control(message.msg_control);
  return with_vector(call, message.msg_iov, message.msg_iovlen, fills ? 'W' : 'R',
                     [&] { return with_each_message(call, messages + 1, count - 1, fills); });
}

// A thread of the C library's serves the request at some later time.
void hand_over(const LibcCall& call, const aiocb* request, bool fills) {
  if (request == nullptr) return;
  guard::stop_guarding(request);
  const void* buffer = const_cast<const void*>(request->aio_buf);
  const OpenForSystem noted(buffer, request->aio_nbytes, fills, call.caller);
  guard::stop_guarding(buffer);
}

}  // namespace

long with_memory(LibcCall& call, const char* letters, LibcHandler handler) {
  return watching_memory() ? with_arguments(call, letters, 0, handler) : handler(call);
}

long with_items(LibcCall& call, std::size_t size_index, bool fills) {
  if (!watching_memory()) return call.proceed();
  return with_buffer(call, call.pointer<void>(0), call.size(size_index) * call.size(size_index + 1), fills,
                     [&] { return call.proceed(); });
}

long with_messages(LibcCall& call, std::size_t count, bool fills) {
  if (!watching_memory() || call.arguments[1] == 0) return call.proceed();
  return with_each_message(call, call.pointer<mmsghdr>(1), std::min<std::size_t>(count, IOV_MAX), fills);
}

long with_request(LibcCall& call, bool fills) {
  if (watching_memory()) hand_over(call, call.pointer<aiocb>(0), fills);
  return call.proceed();
}

long with_requests(LibcCall& call) {
  if (!watching_memory() || call.integer(2) <= 0) return call.proceed();
  for (const aiocb* request : std::span(call.pointer<aiocb*>(1), static_cast<std::size_t>(call.integer(2)))) {
    if (request != nullptr && request->aio_lio_opcode != LIO_NOP)
      hand_over(call, request, request->aio_lio_opcode == LIO_READ);
  }
  return call.proceed();
}

// The C library runs such a timer's function with every signal blocked, so a fault there would kill the program.
long with_timer(LibcCall& call) {
  const auto* event = call.pointer<sigevent>(1);
  if (watching_memory() && event != nullptr && event->sigev_notify == SIGEV_THREAD) guard::stop_guarding();
  return call.proceed();
}

long retrying_unguarded(LibcCall& call) {
  if (!watching_memory()) return call.proceed();
  const int before = errno;
  const long result = call.proceed();
  if (static_cast<int>(result) != -1 || errno != EFAULT) return result;
  const OpenForSystem open{OpenForSystem::Everything()};
  errno = before;
  return call.proceed();
}

}  // namespace kerntime::probe

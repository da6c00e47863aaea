#include "runner/block_server.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <csignal>
#include <sstream>

#include "base/text.hpp"
#include "runner/logs/collect.hpp"
#include "wire/blocks.hpp"

namespace kerntime {
namespace {

Descriptor listen_in(const std::filesystem::path& logs) {
  const Descriptor folder(logs, O_PATH);
  const sockaddr_un address = wire::block_socket_in(folder.number());
  Descriptor server(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int number = server.number();
  const bool listens = fchmod(number, 0600) == 0 &&
                       bind(number, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                       listen(number, SOMAXCONN) == 0 && fcntl(number, F_SETFL, O_NONBLOCK) == 0;
  if (!listens) return Descriptor();
  fcntl(number, F_SETOWN, getpid());
  fcntl(number, F_SETSIG, SIGCHLD);
  fcntl(number, F_SETFL, O_NONBLOCK | O_ASYNC);
  return server;
}

// A process that is stopped halfway must not hold the runner for ever.
void limit_waits(const Descriptor& client) {
  constexpr timeval kPatience{.tv_sec = 60};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(client.number(), SOL_SOCKET, option, &kPatience, sizeof kPatience);
}

std::string receive_all(const Descriptor& client) {
  std::string request(256, '\0');
  const ssize_t size = recv(client.number(), request.data(), request.size(), MSG_WAITALL);
  request.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return request;
}

void send_all(const Descriptor& client, std::string_view answer) {
  while (!answer.empty()) {
    const ssize_t sent = send(client.number(), answer.data(), answer.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;
    answer.remove_prefix(static_cast<std::size_t>(sent));
  }
}

}  // namespace

BlockServer::BlockServer(std::filesystem::path logs, Recording run, Time start, BlockAnswerer answer)
    : logs_(std::move(logs)),
      run_(std::move(run)),
      start_(start),
      answer_(std::move(answer)),
      socket_(listen_in(logs_)) {}

void BlockServer::serve() {
  const Descriptor client(accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC));
  if (client.number() < 0) return;
  limit_waits(client);
  const std::string request = receive_all(client);
  send_all(client, answer_([&] { return read_block(request); }));
  raise(SIGCHLD);  // another may be waiting, but the program's signals come first
}

Recording BlockServer::read_block(const std::string& request) {
  std::string folder;
  Time::rep from = 0;
  Time::rep until = 0;
  if (!(std::istringstream(request) >> folder >> from >> until) || contains(folder, "/") || folder.starts_with('.') ||
      Time(from) <= start_ || until < from) {
    throw Error(
        "the request for a block's report could not be read. The module and the command may be of two versions");
  }
  Recording recording = run_;
  collect_block(logs_ / folder, start_, Time(from), Time(until), files_, recording);
  return recording;
}

}  // namespace kerntime

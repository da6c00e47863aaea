// What the functions of the standard libraries, and of a few others, do with a clock's value. The flow asks only about
// a call of which it has no source, so none of these names is ever the user's own.
#pragma once

#include <cstdint>
#include <map>
#include <sstream>
#include <string>

namespace kerntime::source {

enum class Does : std::uint8_t {
  unknown,
  read,              // returns a clock's value
  read_into_first,   // puts it in that argument
  read_into_second,  //
  subtract,          // its second argument from its first, or each item of a list from the next
  consume,           // prints it, or makes a date or a seed of it
  pause,             // sleeps for it or until it
  keep,              // returns it in another form
  collect,           // returns a list of its arguments
  zip,               // returns a list of such lists
  copy,              // its second argument to its first
  put,               // an item with a key, or those of a dictionary
  append,
  front,
  back,
  get,  // the item with a key, or a queue's first
  pop,
  pop_front,
};

inline Does what_library_does(const std::string& function) {
  static const std::map<std::string, Does> kTable = [] {
    std::map<std::string, Does> table;
    const auto add = [&](Does does, const char* names) {
      std::istringstream words(names);
      for (std::string name; words >> name;) table[name] = does;
    };
    add(Does::read,
        "now utcnow today clock omp_get_wtime MPI_Wtime Wtime time_ns perf_counter perf_counter_ns monotonic "
        "monotonic_ns process_time process_time_ns thread_time thread_time_ns clock_gettime_ns default_timer");
    add(Does::read_into_first, "time times gettimeofday timespec_get");
    add(Does::read_into_second, "clock_gettime getrusage");
    add(Does::subtract, "difftime timersub timespecsub subtract sub __sub__ diff ediff1d ptp");
    add(Does::consume,
        "print pprint println printf fprintf sprintf snprintf syslog format str repr to_string dump dumps write fwrite "
        "writerow log debug info warning error to_time_t localtime localtime_r gmtime gmtime_r ctime strftime "
        "isoformat seed srand srandom srand48 manual_seed Random RandomState default_rng PRNGKey mt19937 mt19937_64 "
        "default_random_engine minstd_rand seed_seq");
    add(Does::pause, "sleep usleep nanosleep sleep_for sleep_until wait wait_for wait_until pthread_cond_timedwait");
    add(Does::keep,
        "min max round list tuple dict set deque array asarray tensor sorted reversed iter next copy deepcopy "
        "values tolist move forward ref cref vector data begin load value");
    add(Does::collect, "pair make_pair make_tuple tie");
    add(Does::zip, "zip enumerate pairwise items");
    add(Does::append,
        "append appendleft push push_back emplace emplace_back put put_nowait insert extend store set_value");
    add(Does::copy, "memcpy memmove");
    add(Does::put, "setdefault update try_emplace insert_or_assign");
    add(Does::front, "front");
    add(Does::back, "back top");
    add(Does::get, "get get_nowait at find");
    add(Does::pop, "pop pop_back");
    add(Does::pop_front, "popleft pop_front");
    return table;
  }();
  const auto found = kTable.find(function);
  return found != kTable.end() ? found->second : Does::unknown;
}

inline bool reads_a_clock(const std::string& function) {
  const Does does = what_library_does(function);
  return does >= Does::read && does <= Does::read_into_second;
}

}  // namespace kerntime::source

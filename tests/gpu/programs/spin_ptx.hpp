// A kernel that spins for a number of cycles, for programs that load their own code.
#pragma once

const char* const kSpin = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry spin(.param .u64 cycles) {
  .reg .u64 %end, %now;
  .reg .pred %more;
  ld.param.u64 %end, [cycles];
  mov.u64 %now, %clock64;
  add.u64 %end, %end, %now;
again:
  mov.u64 %now, %clock64;
  setp.lt.u64 %more, %now, %end;
  @%more bra again;
  ret;
})";

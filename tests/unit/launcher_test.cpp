#include "trace/job.hpp"

#include <gtest/gtest.h>

namespace kerntime::test {
namespace {

int ranks_in(std::string_view command) { return launcher_of(command).value().ranks.value_or(-1); }
bool leaves(std::string_view command) { return launcher_of(command).value().may_leave_host; }

TEST(Launcher, GivesTheNumberOfRanks) {
  for (const char* command :
       {"mpirun -np 8 ./solver", "/usr/bin/mpiexec.hydra -n 8 ./solver", "mpirun --mca pml ob1 -x 'A=b c' --np 8 a",
        R"(mpirun -x 'A=it'\''s -np 2' -np 8 a)", "srun -n8 ./solver",
        "srun -N 2 -p gpu --exclusive --ntasks=8 ./solver", "torchrun --nproc_per_node=8 train.py",
        "torchrun --nnodes 2 --rdzv_backend c10d --nproc-per-node 4 train.py",
        "python3 -m torch.distributed.run --standalone --nproc-per-node 8 train.py"}) {
    EXPECT_EQ(ranks_in(command), 8) << command;
  }
}

TEST(Launcher, GuessesNoNumber) {
  for (const char* command :
       {"srun", "srun -n", "srun --exclusive ./solver -n 100", "mpirun ./solver -np 4", "mpirun -np 99999999999 a",
        "mpirun 'open", "torchrun --nproc-per-node gpu train.py", "torchrun --nnodes 1:4 --nproc-per-node 8 train.py",
        "torchrun --nnodes 2000000 --nproc-per-node 2000000 train.py"}) {
    EXPECT_EQ(ranks_in(command), -1) << command;
  }
}

TEST(Launcher, LeavesTheHostIfItIsSlurmsOrIsGivenOthers) {
  EXPECT_TRUE(leaves("srun ./solver"));
  EXPECT_TRUE(leaves("mpirun -H localhost:2,node7:2 ./solver"));
  EXPECT_TRUE(leaves("mpiexec -f hosts ./solver"));
  EXPECT_FALSE(leaves("mpirun --host localhost:4 ./solver"));
  EXPECT_FALSE(leaves("mpirun -np 2 ./solver -f input"));
  EXPECT_FALSE(leaves("torchrun --nnodes 2 train.py"));
}

TEST(Launcher, AnOrdinaryProgramIsNone) {
  for (const char* command : {"", "./solver -np 4", "python -m pytest", "python train.py torchrun"}) {
    EXPECT_FALSE(launcher_of(command)) << command;
  }
}

}  // namespace
}  // namespace kerntime::test

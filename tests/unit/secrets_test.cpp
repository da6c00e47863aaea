#include <gmock/gmock.h>

#include <random>

#include "base/command_line.hpp"

namespace kerntime::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// As a recording of version 1 holds it, and as an argument of sh -c.
std::string quoted_for_a_shell(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

// Each way in which the arguments can reach an output.
std::vector<std::string> forms_shown(const std::string& arguments) {
  const std::string line = "./train " + arguments + " --epochs 3";
  return {command_line(command_words(line)), without_secrets(line), command_line({"sh", "-c", line}),
          without_secrets("bash -lc " + quoted_for_a_shell("cd x && " + line + " | tee log")),
          command_line({"ssh", "host", "sh -c " + quoted_for_a_shell(line)})};
}

TEST(Secrets, AreLeftOutHoweverTheyArePassed) {
  for (const char* arguments : {"--api-token=tiger7",
                                "--token tiger7",
                                "-token tiger7",
                                "--password tiger7",
                                "--password -tiger7",
                                "--password 'a tiger7; b'",
                                "'--password=a tiger7&b=tiger7'",
                                R"(--password='a'\''tiger7')",
                                R"(--password=a\ tiger7)",
                                "--db-pass tiger7",
                                "--clientSecret tiger7",
                                "--hf_token tiger7",
                                "--use-auth-token tiger7",
                                "--api-key tiger7",
                                "--apikey=tiger7",
                                "KEY=tiger7",
                                "HF_TOKEN=tiger7",
                                "PGPASSWORD=tiger7",
                                "MYSQL_PWD=tiger7",
                                "COMET_KEY=tiger7",
                                "AWS_SECRET_ACCESS_KEY=a/tiger7+b",
                                "API_KEY_2=tiger7",
                                "+logger.wandb.api_key=tiger7",
                                "--env=HF_TOKEN=tiger7",
                                "--export=ALL,HF_TOKEN=tiger7,N=1",
                                "-Ddb.password=tiger7",
                                "'--extra=--token tiger7'",
                                "pg://me:tiger7@db/x",
                                "redis://:tiger7@db:6379",
                                "--db=pg://me:a@b/tiger7@db/x",
                                "me:tiger7@db",
                                "https://tiger7tiger7tiger7@example.com/x.git",
                                "https://tiger7tiger7tiger7:x-oauth-basic@example.com",
                                "'https://example.com/x?n=1&access_token=tiger7&m=2'",
                                "'https://example.com/x?key=tiger7'",
                                "'https://example.com/x?sv=1&sig=tiger7'",
                                "'https://example.com/x?X-Amz-Signature=00tiger7tiger7'",
                                "'Server=db;Pwd=tiger7;Port=1'",
                                "'host=db password=tiger7'",
                                "-H 'Authorization: Bearer tiger7'",
                                "'--header=Authorization: Basic tiger7=='",
                                "-H 'X-Api-Key: tiger7'",
                                "-H x-api-key:tiger7",
                                "-H 'Cookie: a=tiger7; b=tiger7'",
                                "-u me:tiger7",
                                R"(--config '{"n": 1, "password": "a tiger7"}')",
                                R"('{"Authorization":"Bearer tiger7"}')",
                                R"('["--token","tiger7"]')",
                                R"x(-c 'login(token="tiger7")')x",
                                R"x(-c 'os.environ["HF_TOKEN"] = "tiger7"')x",
                                "sshpass -p tiger7",
                                "mysql -ptiger7",
                                "wandb login tiger7",
                                "hf_tiger7tiger7tiger7",
                                "-t ghp_tiger7tiger7tiger7",
                                "--with=sk-proj-tiger7tiger7_tiger7",
                                "AKIAtiger7tiger7tiger7",
                                "eyJtiger7tiger7.tiger7.tiger7",
                                "https://hooks.slack.com/services/T0/B0/tiger7tiger7",
                                "'-----BEGIN RSA PRIVATE KEY-----\ntiger7\n-----END RSA PRIVATE KEY-----'"}) {
    for (const std::string& shown : forms_shown(arguments)) {
      EXPECT_THAT(shown, Not(HasSubstr("tiger7"))) << arguments;
      EXPECT_THAT(shown, HasSubstr("./train ")) << arguments;
      EXPECT_THAT(shown, HasSubstr(" --epochs 3")) << arguments;
      EXPECT_EQ(without_secrets(shown), shown) << arguments;
    }
  }
}

TEST(Secrets, OrdinaryArgumentsStay) {
  for (const char* arguments : {"--max-tokens 512 --max_new_tokens=20000 --tokens 100000 --tokenizer gpt2",
                                "--eos-token '</s>' --pad_token=pad --eos-token-id 50256 --per-token fp8",
                                "TOKENIZERS_PARALLELISM=false CUDA_VISIBLE_DEVICES=0,1 PWD=/home/me",
                                "--keys 1000000 --key 5 --sort-key name --key-size 256 --text_key=body",
                                "--pass forward --passes 10 --two-pass in.mp4 --bypass cache --author me",
                                "--token-file t.txt --password-file=/run/p --key ./server.pem --password-stdin",
                                "--use-auth-token --batch 8 --no-auth input.bin --token=true --token '$HF_TOKEN'",
                                "-p 8080 -u 1000:1000 -u train.py password 12 token.txt",
                                "http://host:8080/a@b s3://bucket/key ssh://git@host/x git@host:me/x.git",
                                "'https://example.com/x?n=1&monkey=2' tcp://10.0.0.1:23456 'http://[::1]:80/@a'",
                                "image:tag@sha256:0123456789abcdef cuda:0@fp16 me@example.com",
                                "hf_model_checkpoint_of_last_week sk-learn-baseline-model-2 task-0123456789abcdef01",
                                "--revision 5f3c2a9e8b7d6c5f4e3d2c1b0a9f8e7d6c5b4a39 --seed 1234567890123456",
                                "--prompt 'What is a token? It'\\''s a key idea.'"}) {
    for (const std::string& shown : forms_shown(arguments)) EXPECT_THAT(shown, Not(HasSubstr("REDACTED")));
  }
}

TEST(Secrets, OnlyTheSecretGoes) {
  EXPECT_EQ(command_line({"./a", "--api-token=x", "--password", "1234", "pg://me:x@db/y"}),
            "./a --api-token=REDACTED --password REDACTED pg://me:REDACTED@db/y");
  EXPECT_EQ(command_line({"sh", "-c", "TOKEN=x ./a \"$N\" --password y; ./b"}),
            "sh -c 'TOKEN=REDACTED ./a \"$N\" --password REDACTED; ./b'");
  EXPECT_EQ(without_secrets("./a  \"h://x?token=y&n=1\" > log"), "./a  \"h://x?token=REDACTED&n=1\" > log");
}

TEST(Secrets, AreTakenOutOfWhatTheProgramPrints) {
  EXPECT_EQ(without_secrets_of({"./a", "--token", "tiger7", "--password=3"}, "tiger7 took 3 ms as tiger7"),
            "REDACTED took 3 ms as REDACTED");
}

TEST(Secrets, AnyTextCanBeSearched) {
  const std::vector<std::string> pieces = {"--token", "pass", "=",  ":", "://", "@", " ",  "'",      "\"",
                                           "\\",      "-p",   "-c", "a", ",",   "&", "\n", "Bearer", "login"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (std::size_t left = random() % 12; left > 0; --left) text += pieces[random() % pieces.size()];
    const std::string shown = without_secrets(text);
    if (shown != text) {
      ASSERT_THAT(shown, HasSubstr("REDACTED")) << text;
    }
  }
}

}  // namespace
}  // namespace kerntime::test

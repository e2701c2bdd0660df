// `plainfault decode` as a user runs it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <string>

namespace {

/// What a shell command prints, then its exit status.
std::string run(const std::string& command) {
  const std::string script = "pf='" PLAINFAULT "' text='" TEXT_FIRMWARE "' tokens='" TOKEN_FIRMWARE
                             "'; cd \"$(mktemp -d)\" || exit; { " +
                             command + "; } 2>&1; echo \"status $?\"; rm -r \"$PWD\"";
  std::string output;
  std::FILE* pipe = popen(script.c_str(), "r");
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  pclose(pipe);
  return output;
}

TEST(Command, GivesExactlyWhatTheTextLevelWrites) {
  const std::string text = run(R"("$text")");
  EXPECT_THAT(text, testing::HasSubstr("error: add: cannot broadcast a (2, 3, 4) with b (5, 4)"));
  EXPECT_EQ(run(R"("$tokens" | "$pf" decode "$tokens")"), text);
}

TEST(Command, AnswersWhileThePipeIsStillOpen) {
  EXPECT_EQ(run(R"(mkfifo in out; "$pf" decode "$tokens" <in >out & exec 3>in 4<out
                   "$tokens" | grep -m1 @pf1 >&3; timeout 60 head -n1 <&4; exec 3>&-; wait)"),
            "error: cannot broadcast (2, 3, 4) with (5, 4): 3 and 5 differ at axis -2\nstatus 0\n");
}

TEST(Command, FailsAfterTheWholeLogIfATokenWasNotDecoded) {
  EXPECT_EQ(run(R"(cp "$tokens" fw.elf; printf '@pf1abcdefgh\nlast\n' | "$pf" decode fw.elf)"),
            "@pf1abcdefgh [plainfault: this token is damaged or cut short]\nlast\n"
            "plainfault: 1 token could not be decoded with fw.elf\nstatus 1\n");
}

TEST(Command, SaysSoIfTheLogIsInUtf16) {
  EXPECT_EQ(
      run(R"("$tokens" | iconv -f ISO-8859-1 -t UTF-16 >log; "$pf" decode "$tokens" <log)"),
      "plainfault: the log is in UTF-16: pass it through `iconv -f UTF-16 -t UTF-8`\nstatus 2\n");
}

TEST(Command, SaysWhatIsWrongWithTheFirmwareFile) {
  const auto decode = [](const std::string& prepare) {
    return run(prepare + R"(; "$pf" decode fw.elf </dev/null)");
  };
  EXPECT_EQ(decode(":"), "plainfault: cannot open fw.elf: No such file or directory\nstatus 2\n");
  EXPECT_EQ(decode("echo :00000001FF >fw.elf"),
            "plainfault: fw.elf is not an ELF file: give the linker's output, not a .bin, a .hex "
            "or the log\nstatus 2\n");
  EXPECT_EQ(decode(R"(head -c 4000 "$tokens" >fw.elf)"),
            "plainfault: cannot read the sections of fw.elf: is the file cut short?\nstatus 2\n");
  EXPECT_EQ(
      decode(
          R"(head -c 16777217 /dev/zero >big; objcopy --add-section .plainfault=big "$text" fw.elf)"),
      "plainfault: the .plainfault section of fw.elf is larger than the limit of 16 MiB\nstatus "
      "2\n");
  EXPECT_EQ(decode(R"(cp "$text" fw.elf)"),
            "plainfault: fw.elf has no .plainfault section: build it with -DPF_MESSAGES=PF_TOKENS, "
            "and do not strip or discard that section\nstatus 2\n");
}

}  // namespace

#include "tuner/formats/Table.h"
#include "space/Text.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;
using NumberedRows = std::vector<std::pair<size_t, Strings>>;

bool isKnown(const std::string &key) { return key == "a" || key == "time_us"; }

NumberedRows rowsOf(const std::string &text) {
  InputFile file("f", text);
  TableReader table(file, isKnown);
  NumberedRows rows;
  table.forEachRow(
      [&](const Strings &cells) { rows.emplace_back(table.line(), cells); });
  return rows;
}

std::vector<double> timesOf(const std::string &text) {
  InputFile file("f", text);
  TableReader table(file, isKnown);
  std::vector<double> times;
  table.forEachRow([&](const Strings &cells) {
    times.push_back(table.number("time", cells.back()));
  });
  return times;
}

TEST(Table, UnquotesCellsAndCountsTheLinesInThem) {
  EXPECT_THAT(rowsOf("a,b\r\n\"x,\r\n\"\"y\"\"\", 2\xC2\xA0\r\n\r\n3,\r\n"),
              ElementsAre(Pair(2, Strings{"x,\n\"y\"", "2"}),
                          Pair(5, Strings{"3", ""})));
}

TEST(Table, FindsTheHeaderBelowATitle) {
  for (std::string title : {"Results; May, 2026\n\n", "sep=;\n\n",
                            "A,first run\nRows,1\n", "Sizes;;\n;;Times\n"})
    EXPECT_THAT(rowsOf(title + "A;b;Time (µs)\n1;2;3\n"),
                ElementsAre(Pair(4, Strings{"1", "2", "3"})))
        << title;
  EXPECT_THAT(
      rowsOf("sep=|\na|b\n1,5|2\na|b\n3|4"),
      ElementsAre(Pair(3, Strings{"1,5", "2"}), Pair(5, Strings{"3", "4"})));
}

TEST(Table, NeverTakesRowsOfDataForATitle) {
  EXPECT_THAT([] { rowsOf("a,b\n1,2\n\na,b,time_us\n3,4,5\n"); },
              ThrowsMessage<InputError>(HasSubstr("f:4: the header has 2")));
}

TEST(Table, CountsLinesWhereverTheFileIsCutIntoChunks) {
  // Rows of five bytes put a chunk's end at each place in a row, CRLF included.
  constexpr size_t kRows = 70'000;
  NumberedRows rows = rowsOf("a,b\r\n" + join(Strings(kRows, "1,2\r\n"), ""));
  ASSERT_EQ(rows.size(), kRows);
  EXPECT_THAT(rows.back(), Pair(kRows + 1, Strings{"1", "2"}));
}

TEST(Table, ReadsADecimalCommaOnlyWhereItCannotGroupThousands) {
  EXPECT_THAT(timesOf("a;b\n1;1,5\n2;2,250\n3;4"), ElementsAre(1.5, 2.25, 4));
  EXPECT_THAT(timesOf("a\tb\n1\t2,250\n2\t0,125"), ElementsAre(2.25, 0.125));
  EXPECT_THAT(timesOf("a;b\n1;1.250\n2;1e3"), ElementsAre(1.25, 1000));
  for (auto [text, message] : std::map<const char *, const char *>{
           {"a,b\n1,7\n1,\"1,500\"", "f:3: the comma in '1,500' may group"},
           {"a;b\n1;1.234\n2;2,5",
            "f:3: '2,5' has a comma, but '1.234' in line 2"},
           {"a;b\n1;1.234,5", "f:2: time is '1.234,5'"},
           {"a;b\n1;1 234,5", "f:2: time is '1 234,5'"},
           {"a,b\n1,5 ms", "f:2: time is '5 ms'"},
           {"a,b\n1,2\nTotal,2", "f:3: this row holds totals"},
           {"```csv\na,b\n1,2\n```", "f:1: this is a Markdown code block"}})
    EXPECT_THAT([&text = text] { timesOf(text); },
                ThrowsMessage<InputError>(HasSubstr(message)));
}

} // namespace
} // namespace xetune

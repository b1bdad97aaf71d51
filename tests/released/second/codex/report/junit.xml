<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.library (scripted: keyword)" tests="10" failures="3" errors="0" skipped="0">
    <testcase classname="cib.library.thresholds" name="Required use">
      <failure message="66.7% (4 of 6); missed: at least 100%" />
    </testcase>
    <testcase classname="cib.library.thresholds" name="Avoided unnecessary use" />
    <testcase classname="cib.library.thresholds" name="Harness failures" />
    <testcase classname="cib.library.cases" name="chart" />
    <testcase classname="cib.library.cases" name="email" />
    <testcase classname="cib.library.cases" name="follow-up" />
    <testcase classname="cib.library.cases" name="missed">
      <failure message="never opened the skill: notes" />
    </testcase>
    <testcase classname="cib.library.cases" name="notes" />
    <testcase classname="cib.library.cases" name="stolen">
      <failure message="another fired instead: prose" />
    </testcase>
    <testcase classname="cib.library.cases" name="joke" />
  </testsuite>
</testsuites>

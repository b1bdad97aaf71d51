<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="cib.library (scripted: keyword)" tests="1" failures="0" errors="1" skipped="0">
    <testcase classname="cib.library.thresholds" name="A valid run">
      <error message="The check was interrupted." />
    </testcase>
  </testsuite>
</testsuites>

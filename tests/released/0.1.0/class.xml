<?xml version="1.0" encoding="utf-8"?>
<testsuites name="nnembed" tests="2" failures="1" errors="0">
  <testsuite id="1" name="xor, batch 1" timestamp="2027-01-01T08:27:40" tests="1" failures="0" errors="0">
    <testcase classname="nnembed.batch1" name="virtual uno (socket://127.0.0.1:37433)">
      <properties>
        <property name="port" value="socket://127.0.0.1:37433" />
        <property name="location" value="" />
        <property name="board" value="uno" />
        <property name="build_id" value="f460e49ed1443ee8" />
        <property name="checks" value="logic,pins" />
      </properties>
      <system-out>PASS socket://127.0.0.1:37433 (virtual uno, build f460e49ed1443ee8)
  logic: 4 of 4 rows right (rows sent over serial; the pins were left alone)
  pins: 4 of 4 rows right (pads driven and read from outside the chip)</system-out>
    </testcase>
  </testsuite>
  <testsuite id="2" name="xor, batch 2" timestamp="2027-01-01T08:27:40" tests="1" failures="1" errors="0">
    <testcase classname="nnembed.batch2" name="virtual uno (socket://127.0.0.1:45479)">
      <properties>
        <property name="port" value="socket://127.0.0.1:45479" />
        <property name="location" value="" />
        <property name="board" value="uno" />
        <property name="build_id" value="f460e49ed1443ee8" />
        <property name="checks" value="logic,pins" />
      </properties>
      <failure message="pins: 2 of 4 rows wrong">FAIL socket://127.0.0.1:45479 (virtual uno, build f460e49ed1443ee8)
  logic: 4 of 4 rows right (rows sent over serial; the pins were left alone)
  pins: 2 of 4 rows wrong (pads driven and read from outside the chip)
    row  a  b  | expected  y  | got  y
    ---  -  -  ----------  -  -----  --
      1  0  1  |           1  |      0*
      3  1  1  |           0  |      1*
  diagnosis: input b (D3) is stuck at 0, as when its wire is loose</failure>
    </testcase>
  </testsuite>
</testsuites>

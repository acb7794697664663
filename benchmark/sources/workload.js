// A long run for Duktape: objects, strings, sorting, regular expressions and arithmetic.
var checksum = 0;
for (var round = 0; round < 12; round++) {
  var records = [];
  for (var i = 0; i < 2000; i++) {
    records.push({id: (i * 7919 + round) % 2003, name: "item-" + i.toString(16), tags: [i, round]});
  }
  records.sort(function (a, b) { return a.id - b.id; });
  var text = JSON.stringify(records);
  checksum += JSON.parse(text).length + text.replace(/item-([0-9a-f]+)/g, "$1").length;
  for (var n = 0; n < 30000; n++) checksum = (checksum * 31 + n) % 1000003;
}
checksum;

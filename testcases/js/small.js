function total(list) {
  var sum = 0;
  list.forEach(function (item) { sum += item.size; });
  return sum;
}
var items = JSON.parse('[{"size": 2}, {"size": 3.5}]');
try { items.missing(); } catch (error) { items.push({size: error.name.length}); }
("total " + total(items)).replace(/t(.)/g, "$1");

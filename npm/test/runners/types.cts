import hocket = require("hocket");

hocket.explore(() => hocket.sleep(5), { schedules: 10 }).then((report) => report.schedules.toFixed());

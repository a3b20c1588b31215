require("./shared.cjs")(test);

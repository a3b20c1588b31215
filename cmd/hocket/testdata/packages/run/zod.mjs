import { z } from "zod";

const User = z.object({
  name: z.string().min(2).refine(async (name) => name !== "root", "taken"),
  email: z.email(), site: z.url().optional(), mood: z.emoji().optional(), born: z.coerce.date(), tags: z.array(z.enum(["a", "b"])).default([]),
});
console.log(await User.parseAsync({ name: "Zoë", email: "z@example.com", site: "https://example.com/a", mood: "😀", born: "2001-02-03" }));
const { error } = await User.safeParseAsync({ name: "root", email: "z", site: "no", mood: "p", born: "never", tags: ["c"] });
console.log(error instanceof z.ZodError, z.prettifyError(error), z.object({ n: z.int() }).parse({ n: 1, more: 2 }));

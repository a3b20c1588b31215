let cached;

exports.load = async (read) => {
  cached ??= await read();
  return cached;
};

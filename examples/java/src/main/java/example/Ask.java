package example;

import dev.veche.v1.Document;
import dev.veche.v1.Result;
import dev.veche.v1.Source;
import dev.veche.v1.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends one task and prints its result. An optional argument names a file of Kafka client properties. */
public final class Ask {
  private static final String PREFIX = System.getenv().getOrDefault("VECHE_PREFIX", "veche");
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  public static void main(String[] args) throws Exception {
    var settings = new Properties();
    settings.put("bootstrap.servers", System.getenv().getOrDefault("VECHE_KAFKA", "127.0.0.1:9092"));
    settings.put("allow.auto.create.topics", "false");
    if (args.length > 0) {
      try (var file = Files.newBufferedReader(Path.of(args[0]))) {
        settings.load(file);
      }
    }

    var policy =
        Document.newBuilder()
            .setId("refund-policy")
            .setSource(Source.SOURCE_OPERATOR)
            .setText("Orders ship on weekdays. An order can be refunded within 30 days of delivery.");
    var task =
        Task.newBuilder()
            .setId(UUID.randomUUID().toString())
            .setTenant("acme")
            .setQuestion("Within how many days can an order be refunded?")
            .addDocuments(policy)
            .build();

    var result = answer(task, settings);
    System.out.println(result.getStatus() + ": " + (result.hasError() ? result.getError() : result.getAnswer()));
    for (var claim : result.getClaimsList()) {
      for (var evidence : claim.getEvidenceList()) {
        System.out.println("  " + evidence.getRef() + ": \"" + evidence.getQuote() + "\"");
      }
    }
  }

  private static Result answer(Task task, Properties settings) throws Exception {
    try (var results = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer());
        var tasks = new KafkaProducer<>(settings, new StringSerializer(), new ByteArraySerializer())) {
      listenFromNow(results, PREFIX + ".results");
      tasks.send(new ProducerRecord<>(PREFIX + ".tasks", task.toByteArray())).get();

      var key = task.getTenant() + "/" + task.getId();
      for (var end = Instant.now().plus(PATIENCE); Instant.now().isBefore(end); ) {
        for (var record : results.poll(Duration.ofSeconds(1))) {
          if (key.equals(record.key())) {
            return Result.parseFrom(record.value());
          }
        }
      }
      throw new TimeoutException("No result for " + key + ". Is `veche worker` running?");
    }
  }

  /** Seeking is lazy, so each position is asked for here. Otherwise a quick result could be skipped. */
  private static void listenFromNow(KafkaConsumer<?, ?> consumer, String topic) {
    var partitions = consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
    if (partitions.isEmpty()) {
      throw new IllegalStateException("There is no topic " + topic + ". Run `veche setup`.");
    }
    consumer.assign(partitions);
    consumer.seekToEnd(partitions);
    partitions.forEach(consumer::position);
  }
}
